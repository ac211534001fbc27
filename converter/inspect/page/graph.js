// The graph's view: opening modules, choosing a node, and searching.

let graph;

function redraw() {
  graph.camera.picture.replaceChildren(svg("g", {}, drawInside(graph.root, pressBox)));
  graph.chosen?.element.classList.add("chosen");
}

function pressBox(box) {
  if (!box.children) return chooseNode(box);
  const wasAt = graph.camera.project(topOf(box));
  setOpen(box, !box.isOpen);
  redraw();
  graph.camera.place(topOf(box), wasAt);
  box.element.focus();
}

function chooseNode(leaf) {
  graph.chosen?.element.classList.remove("chosen");
  graph.chosen = leaf;
  leaf.element.classList.add("chosen");

  const { op, name, scope, operands, results, source } = leaf.node;
  const where = model.sources[source];
  const list = (title, items) => items.length && [html("h3", {}, title), items.map((item) => html("div", {}, item))];
  const maker = (node) => [muted(" from "), link(captionOf(graph.leaves[node]).title, () => revealNode(node))];
  const operand = ({ text, node }) => [code(text), node >= 0 && maker(node)];
  showDetails(name || op,
    scope && html("p", {}, muted("in "), code(scope)),
    list("Operands", operands.map(operand)),
    list("Results", results.map(code)),
    where && [html("h3", {}, "Source"), sourceListing(where), sourceLinks(where, { exceptGraph: true })]);
}

function revealNode(index) {
  showView("Graph");
  const { camera, leaves } = graph;
  for (let box = leaves[index].parent; box; box = box.parent) setOpen(box, true);
  redraw();
  chooseNode(leaves[index]);
  camera.scale = Math.max(camera.scale, 0.8);
  camera.place(topOf(leaves[index]), [camera.frame.clientWidth / 2, camera.frame.clientHeight / 2]);
}

// Each Enter goes to the next node whose operator, module or source line has the words.
function searchBox() {
  const status = html("span.muted", { role: "status" });
  const textOf = ({ op, name, scope, source }) =>
    [op, name, scope, source >= 0 && placeOf(model.sources[source])].filter(Boolean).join(" ").toLowerCase();
  const onkeydown = ({ key, target }) => {
    if (key !== "Enter") return;
    const words = target.value.toLowerCase().split(/\s+/);
    const found = graph.leaves.filter(({ node }) => words.every((word) => textOf(node).includes(word)));
    const next = (found.indexOf(graph.chosen) + 1) % found.length;
    status.textContent = found.length ? `${next + 1} of ${grouped(found.length)}` : "no match";
    if (found.length) revealNode(found[next].first);
  };
  const placeholder = "Find an operator, module or line";
  return [html("input", { type: "search", placeholder, "aria-label": placeholder, onkeydown }), status];
}

function buildGraph(pane) {
  const picture = svg("g");
  const frame = html("div.canvas", { tabindex: 0, "aria-label": "Graph" }, svg("svg", {}, arrowhead(), picture));
  const camera = new Camera(frame, picture);
  const button = (text, label, onclick) => html("button", { title: label, "aria-label": label, onclick }, text);
  const tools = html("div.tools", {},
    button("+", "Zoom in", () => camera.zoom(1.25)),
    button("−", "Zoom out", () => camera.zoom(0.8)),
    button("Fit", "Fit to the window", () => camera.fit(layoutOf(graph.root))),
    searchBox());
  pane.append(tools, frame);
  graph = { ...foldGraph(model.nodes), camera };
  redraw();
  camera.fit(layoutOf(graph.root), 0.8);
}
