// Shows a place in the user's Python. A file records single lines, so the listing is those that it has nearby.

const LINES_AROUND = 6;

const placeOf = ({ file, line }) => `${baseName(file)}:${line}`;
const isSamePlace = (a, b) => a?.file === b.file && a.line === b.line && a.column === b.column;

// Columns count bytes.
function markedLine({ text, column, length }) {
  const bytes = new TextEncoder().encode(text);
  const part = (start, end) => new TextDecoder().decode(bytes.slice(start, end));
  const [start, end] = column && length ? [column - 1, column - 1 + length] : [0, bytes.length];
  return [part(0, start), html("mark", {}, part(start, end)), part(end)];
}

function sourceListing(where) {
  const path = foldable(code(placeOf(where)), () => html("p.muted", {}, where.file));
  if (!where.text) return [path, html("p.muted", {}, "The file does not record the text of this line.")];
  const isNear = ({ file, line, text }) => text && file === where.file && Math.abs(line - where.line) <= LINES_AROUND;
  const lines = new Map(model.sources.filter(isNear).map(({ line, text }) => [line, text]));
  lines.set(where.line, where.text);
  const indent = Math.min(...[...lines.values()].map((text) => text.search(/[^ \t]|$/)));
  const marked = markedLine({ ...where, text: where.text.slice(indent), column: Math.max(where.column - indent, 0) });
  const textOf = (line) => (line === where.line ? marked : lines.get(line).slice(indent));
  const row = (line) => [muted(String(line)), html("span", {}, textOf(line))];
  return [path, html("pre.python", {}, [...lines.keys()].sort((a, b) => a - b).map(row))];
}

/** Links to the first node and the first piece of code that came from the place. */
function sourceLinks(where, { exceptGraph } = {}) {
  const isFromHere = ({ source }) => isSamePlace(model.sources[source], where);
  const node = model.nodes.findIndex(isFromHere);
  const file = model.code.findIndex(({ pieces }) => pieces.some(isFromHere));
  return html("p.links", {},
    node >= 0 && !exceptGraph && link("Show in the graph", () => revealNode(node)),
    file >= 0 && link("Show in the code", () => revealCode(file, where)));
}

function showSource(where) {
  showDetails("Source", sourceListing(where), sourceLinks(where));
}
