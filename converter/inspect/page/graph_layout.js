// Has dagre place the children of each open box. A box is laid out by itself, and is one node in its parent's layout.

const LETTER_WIDTH = 7.3;
const HEADING_HEIGHT = 22;
const SPACING = { ranksep: 22, nodesep: 20, edgesep: 14, marginx: 14, marginy: 12 };

// A number alone says little, so it follows the name of its list.
function nameOf({ name = "", parent }) {
  return /^\d/.test(name) && parent.name && !parent.isPart ? `${nameOf(parent)}.${name}` : name;
}

/** The two lines that a closed box or a node shows. */
function captionOf(box) {
  const { op, name, results, operands } = model.nodes[box.last];
  const type = (op === "output" ? operands[0]?.text : results.join(", ")) ?? "";
  const title = box.children ? `+ ${nameOf(box)}` : name || op.replace(/^(aten|prim)::|^__torch__.*\./, "");
  const aside = box.children ? counted(box.last - box.first + 1, "node") : nameOf(box);
  return { title: shortened(title, 36), aside: shortened(aside, 24), type: shortened(type, 44) };
}

function closedLayout(box) {
  const { title, aside, type } = captionOf(box);
  const letters = Math.max(title.length + (aside && aside.length + 2), 0.92 * type.length);
  return { width: LETTER_WIDTH * letters + 24, height: type ? 42 : 28 };
}

// A value from outside the box enters at a dot, so that one sees where it forks.
function connect(graph, box) {
  for (const [id, child] of box.children.entries()) {
    for (const { operands } of model.nodes.slice(child.first, child.last + 1)) {
      for (const { node, text } of operands.filter(({ node }) => node >= 0 && node < child.first)) {
        const from = node < box.first ? `outer ${node}` : box.children.findIndex(({ last }) => node <= last);
        if (node < box.first) graph.setNode(from, { width: 8, height: 8, text });
        graph.setEdge(from, id, { text });
      }
    }
  }
}

function openLayout(box) {
  const graph = new dagre.graphlib.Graph().setGraph({ ...SPACING });
  for (const [id, child] of box.children.entries()) {
    const { width, height } = layoutOf(child);
    graph.setNode(id, { width, height, child });
  }
  connect(graph, box);
  dagre.layout(graph);

  // What dagre gives as the width leaves out edges that swing wide.
  const nodes = graph.nodes().map((id) => graph.node(id));
  const edges = graph.edges().map((id) => graph.edge(id));
  const bends = edges.flatMap(({ points }) => points);
  const left = bends.reduce((least, { x }) => Math.min(least, x - 14), 0);
  const right = bends.reduce((most, { x }) => Math.max(most, x + 14), graph.graph().width);
  const width = Math.max(right - left, LETTER_WIDTH * captionOf(box).title.length + 24);
  for (const point of [...nodes, ...bends]) {
    point.x += (width - left - right) / 2;
    point.y += HEADING_HEIGHT;
  }
  for (const { child, x, y, width, height } of nodes) if (child) child.corner = [x - width / 2, y - height / 2];
  return { width, height: graph.graph().height + HEADING_HEIGHT, edges, dots: nodes.filter(({ child }) => !child) };
}

const layoutOf = (box) => (box.layout ??= box.isOpen ? openLayout(box) : closedLayout(box));

/** The middle of a box's top edge, in the whole picture. */
function topOf(box) {
  let [x, y] = [layoutOf(box).width / 2, 0];
  for (let inner = box; inner.parent; inner = inner.parent) [x, y] = [x + inner.corner[0], y + inner.corner[1]];
  return [x, y];
}
