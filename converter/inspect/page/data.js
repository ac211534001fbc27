// The tree of modules and saved values, with a glimpse of each tensor's values.

const MOST_ROWS_AT_FIRST = 40;
const IN_EVERY_MODULE = ["training=False", "_is_full_backward_hook=None"];

/** Makes a tree of items whose names are dotted paths, as those of a `state_dict()` are. */
function nest(items) {
  const nested = [];
  const folders = new Map();
  for (const item of items) {
    const [, folder, name] = item.name.match(/^([^.]+)\.(.+)$/s) ?? [];
    if (folder && !folders.has(folder)) nested.push(folders.set(folder, { name: folder, items: [] }).get(folder));
    if (folder) folders.get(folder).items.push({ ...item, name });
    else nested.push(item);
  }
  return nested;
}

/** The bytes of the tensors in an item. Shared ones count where they first appear. */
function bytesIn(item) {
  const tensor = model.tensors[item.tensor];
  return (item.bytes ??= tensor ? (tensor.is_repeat ? 0 : tensor.bytes) : sum(item.items, bytesIn));
}

function histogram(counts) {
  const most = Math.max(...counts);
  const height = (count) => count && 1 + (15 * count) / most;
  const d = counts.map((count, bin) => `M${4 * bin + 1.5} 16v${-height(count)}`).join("");
  return svg("svg.histogram", { viewBox: "0 0 64 16", role: "img", "aria-label": "Histogram" }, svg("path", { d }));
}

function glimpse({ values: { min, max, nan, infinite, histogram: counts } }) {
  const hasRange = counts.some(Boolean);
  return [
    nan && html("span.badge.bad", {}, `${grouped(nan)} NaN`),
    infinite && html("span.badge.bad", {}, `${grouped(infinite)} infinite`),
    hasRange && html("span.range", {}, min === max ? rounded(min) : `${rounded(min)} to ${rounded(max)}`),
    hasRange && histogram(counts),
  ];
}

// `room` is how many rows the item may open at first.
function itemRow(item, room = 0) {
  const tensor = model.tensors[item.tensor];
  const text = item.items.length ? item.text?.split(".").at(-1) : item.text;
  const cells = html("span.row", {},
    html("code.name", {}, item.name),
    html("code.value", { title: item.text ?? "" }, text, tensor?.is_repeat && " (shared)"),
    tensor && glimpse(tensor),
    html("span.size", {}, bytesIn(item) && byteSize(bytesIn(item))));
  const children = nest(item.items.filter(({ name, text }) => !IN_EVERY_MODULE.includes(`${name}=${text}`)));
  if (!children.length) return html("div.leaf", {}, cells);
  const share = room / children.filter((child) => child.items.length).length;
  const content = () => paged(html("div.children"), children, (child) => itemRow(child, share));
  return foldable(cells, content, children.length <= room || item.isRoot);
}

function buildData(pane) {
  const root = { ...model.tree, name: baseName(model.file), isRoot: true };
  pane.append(html("div.cards", {}, card("Modules and data", itemRow(root, MOST_ROWS_AT_FIRST))));
}
