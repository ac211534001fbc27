// Where the bytes are: in the archive, on each device, and in each module.

const MAP_WIDTH = 1080;
const MAP_HEIGHT = 480;
const MOST_TILES = 60;

/** Shares a box among items, by cutting it in two along its longer side until each has its own. */
function tile(items, box) {
  if (items.length <= 1) return items.map((item) => [item, box]);
  const total = sum(items, bytesIn);
  let count = 1;
  while (count < items.length - 1 && sum(items.slice(0, count + 1), bytesIn) <= total / 2) count++;
  const [start, side] = box.width > box.height ? ["x", "width"] : ["y", "height"];
  const cut = (box[side] * sum(items.slice(0, count), bytesIn)) / total;
  return [
    ...tile(items.slice(0, count), { ...box, [side]: cut }),
    ...tile(items.slice(count), { ...box, [start]: box[start] + cut, [side]: box[side] - cut }),
  ];
}

function largestParts(item) {
  const parts = nest(item.items).filter(bytesIn).sort((a, b) => bytesIn(b) - bytesIn(a));
  const rest = parts.splice(MOST_TILES);
  return rest.length ? [...parts, { name: counted(rest.length, "other"), items: rest }] : parts;
}

// `path` leads from the root to the tile's item.
function drawTile(path, box, hue, zoom) {
  const item = path.at(-1);
  const label = `${item.name}  ${byteSize(bytesIn(item))}`;
  const inner = { x: box.x + 4, y: box.y + 22, width: box.width - 8, height: box.height - 26 };
  const parts = inner.width > 60 && inner.height > 40 ? tile(largestParts(item), inner) : [];
  return svg("g.tile", { style: `--hue: ${hue}`, ...(item.items.length ? pressable(() => zoom(path)) : {}) },
    svg("title", {}, `${path.slice(1).map(({ name }) => name).join(".")}, ${byteSize(bytesIn(item))}`),
    svg("rect", { ...box, rx: 4 }),
    box.width > 40 && box.height > 20 &&
      svg("text", { x: box.x + 6, y: box.y + 15 }, shortened(label, Math.floor((box.width - 10) / 7.3))),
    parts.map(([part, place]) => drawTile([...path, part], place, hue, zoom)));
}

function treemap() {
  const holder = html("div");
  const zoom = (path) => {
    const trail = path.map(({ name }, i) => [i > 0 && " › ", link(name, () => zoom(path.slice(0, i + 1)))]);
    const tiles = tile(largestParts(path.at(-1)), { x: 0, y: 0, width: MAP_WIDTH, height: MAP_HEIGHT });
    const drawn = tiles.map(([item, box], i) => drawTile([...path, item], box, 250 + 47 * i, zoom));
    const viewBox = `0 0 ${MAP_WIDTH} ${MAP_HEIGHT}`;
    holder.replaceChildren(html("p", {}, trail), svg("svg.treemap", { viewBox }, drawn));
    if (path.length > 1) holder.querySelector("button:last-child").focus();
  };
  const items = model.tensors.map(({ name }, tensor) => ({ name, tensor, items: [] }));
  zoom([{ name: "All tensors", items }]);
  return holder;
}

function buildBytes(pane) {
  const { file, stored, compressed, overhead } = model.sizes;
  const parts = model.entries.length ? { stored, compressed, "zip overhead": overhead } : { file };
  const row = (name, bytes) => [name, bytes, byteSize(bytes)];
  pane.append(html("div.cards", {},
    html("div.columns", {},
      card("In the file", bars(Object.entries(parts).map(([name, bytes]) => row(name, bytes)))),
      card("Tensor memory by device", bars(model.devices.map(({ name, bytes }) => row(name, bytes))))),
    model.tensors.length && card("By module", treemap())));
}
