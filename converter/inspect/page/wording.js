// Numbers and names as people read them.

const grouped = (number) => number.toLocaleString("en-US");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const rounded = (number) => String(Number(number.toPrecision(3)));
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);
const baseName = (path) => path.split(/[/\\]/).at(-1);
const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const tensorType = (tensor) => `${tensor.dtype}[${tensor.shape}]`;

function byteSize(bytes) {
  if (bytes < 1000) return counted(bytes, "byte");
  const power = Math.min(Math.floor(Math.log10(bytes * 1.00005) / 3), 4);
  return `${(bytes / 1000 ** power).toFixed(1)} ${"kMGT"[power - 1]}B`;
}
