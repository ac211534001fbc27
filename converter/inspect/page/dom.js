// Builds elements. Whatever comes from the model goes in as text, and nothing on this page is ever parsed as HTML.

const PAGE_LENGTH = 200;

/** `spec` is a tag and its classes, as `div.card`. Attributes that start with `on` are listeners. */
function make(namespace, spec, attributes, children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElementNS(namespace, tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (spec, attributes = {}, ...children) => make("http://www.w3.org/1999/xhtml", spec, attributes, children);
const svg = (spec, attributes = {}, ...children) => make("http://www.w3.org/2000/svg", spec, attributes, children);

const code = (text) => html("code", {}, text);
const muted = (text) => html("span.muted", {}, text);
const link = (text, onclick) => html("button.link", { onclick }, text);
const card = (title, ...content) => html("section.card", {}, html("h2", {}, title), content);

/** Attributes that make any element a button, for the mouse and for the keyboard. */
function pressable(action) {
  const press = (event) => {
    event.preventDefault();
    event.stopPropagation();
    action(event.currentTarget);
  };
  return { role: "button", tabindex: 0, onclick: press, onkeydown: (e) => ["Enter", " "].includes(e.key) && press(e) };
}

/** Adds the first items to `parent`, and a button for each further page of them. */
function paged(parent, items, show, start = 0) {
  const end = start + PAGE_LENGTH;
  parent.append(...items.slice(start, end).map(show));
  if (end >= items.length) return parent;
  const more = link(`Show more (${grouped(items.length - end)} left)`, () => {
    more.remove();
    paged(parent, items, show, end);
  });
  parent.append(more);
  return parent;
}

/** `cells` gives the cells of an item's row. */
function table(items, cells, headings) {
  const row = (tag, contents) => html("tr", {}, contents.map((content) => html(tag, {}, content)));
  const body = paged(html("tbody"), items, (item) => row("td", cells(item)));
  return html("table", {}, headings && html("thead", {}, row("th", headings)), body);
}

/** Rows of `[name, amount, words]`, each with a bar as long as its amount. */
function bars(rows) {
  const most = rows.reduce((sofar, [, amount]) => Math.max(sofar, amount), 1);
  const bar = (amount) => html("div.bar", { style: `width: ${(100 * amount) / most}%` });
  return html("div.bars", {}, table(rows, ([name, amount, words]) => [name, bar(amount), words]));
}

/** A `<details>` whose content is made when it is first opened. */
function foldable(summary, content, isOpen = false) {
  const details = html("details", {}, html("summary", {}, summary));
  const fill = () => details.children.length === 1 && details.append(content());
  details.addEventListener("toggle", fill);
  if (isOpen) fill();
  details.open = isOpen;
  return details;
}
