// Draws boxes that have been laid out.

const FAMILIES = [
  ["port", /^(input|output)$/],
  ["product", /conv|linear|mm$|matmul|attention|lstm|gru|rnn|embedding|einsum/],
  ["norm", /norm|softmax/],
  ["activation", /[eil]lu|sigmoid|tanh|swish/],
  ["reduction", /pool|mean|sum|upsample/],
];

// A curve that is drawn towards each inner point.
function drawEdge({ points, text }) {
  let path = `M${points[0].x} ${points[0].y}`;
  for (let i = 1; i + 1 < points.length; i++) {
    const [bend, next] = [points[i], points[i + 1]];
    path += `Q${bend.x} ${bend.y} ${(bend.x + next.x) / 2} ${(bend.y + next.y) / 2}`;
  }
  return svg("path.edge", { d: `${path}L${points.at(-1).x} ${points.at(-1).y}` }, svg("title", {}, text));
}

function drawInside(box, press) {
  const { edges, dots } = layoutOf(box);
  return [
    edges.map(drawEdge),
    dots.map(({ x, y, text }) => svg("circle.dot", { cx: x, cy: y, r: 4 }, svg("title", {}, text))),
    box.children.map((child) => drawBox(child, press)),
  ];
}

function drawOpen(box, press) {
  const { width, height } = layoutOf(box);
  box.element = svg("g.heading", { ...pressable(() => press(box)), "aria-expanded": true },
    svg("rect", { width, height: HEADING_HEIGHT + 4, rx: 8 }),
    svg("text.name", { x: 12, y: 18 }, captionOf(box).title.replace("+", "−")));
  return [svg("rect.frame", { width, height, rx: 8 }), box.element, drawInside(box, press)];
}

function drawClosed(box, press) {
  const { width, height } = layoutOf(box);
  const { title, aside, type } = captionOf(box);
  const family = box.children ? "module" : (FAMILIES.find(([, names]) => names.test(box.node.op))?.[0] ?? "plain");
  const state = box.children && { "aria-expanded": false };
  box.element = svg(`g.node.${family}`, { ...pressable(() => press(box)), ...state },
    svg("rect", { width, height, rx: family === "port" ? 14 : 6 }),
    svg("text.name", { x: width / 2, y: 18 }, title, aside && svg("tspan", { dx: 10 }, aside)),
    svg("text.type", { x: width / 2, y: 33 }, type));
  return box.element;
}

/** `press` is called with a box that is clicked. */
function drawBox(box, press) {
  return svg("g", { transform: `translate(${box.corner})` }, (box.isOpen ? drawOpen : drawClosed)(box, press));
}

function arrowhead() {
  const marker = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" };
  return svg("marker", marker, svg("path", { d: "M0 0L8 4L0 8z" }));
}
