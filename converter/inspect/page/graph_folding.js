// Folds the list of nodes into a tree of boxes.
//
// A box is a run of consecutive nodes in one module, so a module that is called twice has two, and edges between boxes
// never form a cycle. A box with very many children deals them into smaller ones, which keeps every layout quick.

const MOST_CHILDREN = 60;
const MOST_BOXES_AT_FIRST = 30;

function makeBox(name, children) {
  const box = { name, children, first: children[0].first, last: children.at(-1).last, isOpen: false };
  for (const child of children) child.parent = box;
  return box;
}

function makePart(children) {
  if (children.length === 1) return children[0];
  const name = `nodes ${children[0].first + 1} to ${children.at(-1).last + 1}`;
  return Object.assign(makeBox(name, children), { isPart: true });
}

// Modules are the landmarks, so the loose nodes between them are put away first.
function dealt(children) {
  if (children.length <= MOST_CHILDREN) return children;
  const size = Math.min(MOST_CHILDREN, Math.ceil(Math.sqrt(children.length)));
  const isLoose = (box) => !box.children;
  const keepsModules = children.some((box, i) => i > 0 && isLoose(box) && isLoose(children[i - 1]));
  const parts = [];
  for (const box of children) {
    const part = parts.at(-1);
    if (part?.length < size && (!keepsModules || (isLoose(box) && isLoose(part[0])))) part.push(box);
    else parts.push([box]);
  }
  return dealt(parts.map(makePart));
}

function foldLeaves(leaves, depth) {
  const children = [];
  for (let start = 0, end = 1; start < leaves.length; start = end++) {
    const name = leaves[start].scope[depth];
    while (name !== undefined && leaves[end]?.scope[depth] === name) end++;
    const inside = name === undefined ? [leaves[start]] : foldLeaves(leaves.slice(start, end), depth + 1);
    // A module with one child lends it its name.
    if (inside.length === 1) inside[0].name = [name, inside[0].name].filter(Boolean).join(".");
    children.push(inside.length === 1 ? inside[0] : makeBox(name, inside));
  }
  return dealt(children);
}

// Opens whole levels while the picture stays small.
function openFirstLevels(root) {
  let visible = [root];
  for (;;) {
    const next = visible.flatMap((box) => box.children ?? box);
    if (visible[0] !== root && (next.length > MOST_BOXES_AT_FIRST || next.length === visible.length)) return;
    for (const box of visible) box.isOpen = Boolean(box.children);
    visible = next;
  }
}

function foldGraph(nodes) {
  const leaf = (node, index) => ({ node, scope: node.scope.split(".", 64).filter(Boolean), first: index, last: index });
  const leaves = nodes.map(leaf);
  const root = makeBox("", foldLeaves(leaves, 0));
  openFirstLevels(root);
  return { root, leaves };
}

/** Opens or closes a box, which changes the size of all that are around it. */
function setOpen(box, isOpen) {
  if (box.isOpen === isOpen) return;
  box.isOpen = isOpen;
  for (let around = box; around; around = around.parent) around.layout = null;
}
