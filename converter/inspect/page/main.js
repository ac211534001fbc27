// The frame of the page: its title, its tabs and the panel of details. A view is built when it is first shown.

const model = JSON.parse(document.getElementById("inspection").textContent);
const panel = document.querySelector("aside");
const views = new Map();

function showView(name) {
  for (const [other, { tab, pane }] of views) {
    tab.setAttribute("aria-selected", other === name);
    tab.tabIndex = other === name ? 0 : -1;
    pane.hidden = other !== name;
  }
  const view = views.get(name);
  if (!view.pane.hasChildNodes()) view.build(view.pane);
}

function addView(name, build) {
  const choose = () => {
    panel.hidden = true;
    showView(name);
  };
  const onkeydown = ({ key }) => {
    const neighbour = { ArrowLeft: tab.previousElementSibling, ArrowRight: tab.nextElementSibling }[key];
    neighbour?.focus();
    neighbour?.click();
  };
  const tab = html("button", { role: "tab", onclick: choose, onkeydown }, name);
  const pane = html(`div.${name.toLowerCase()}`, { role: "tabpanel", "aria-label": name });
  document.querySelector("nav").append(tab);
  document.querySelector("main").append(pane);
  views.set(name, { tab, pane, build });
}

function showDetails(title, ...content) {
  const close = html("button.close", { "aria-label": "Close", onclick: () => (panel.hidden = true) }, "×");
  panel.replaceChildren(html("div", {}, close, html("h2", {}, title), content));
  panel.hidden = false;
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

addEventListener("DOMContentLoaded", () => {
  document.title = document.querySelector("h1").textContent = baseName(model.file);
  document.getElementById("format").textContent = [model.format, model.version].filter(Boolean).join(", ");
  document.getElementById("theme").addEventListener("click", switchTheme);
  addEventListener("keydown", ({ key }) => key === "Escape" && (panel.hidden = true));

  addView("Summary", buildSummary);
  if (model.nodes.length) addView("Graph", buildGraph);
  addView("Data", buildData);
  addView("Bytes", buildBytes);
  if (model.code.length) addView("Code", buildCode);
  if (model.entries.length || model.extras.length) addView("Archive", buildArchive);
  showView([...views.keys()].find((name) => location.hash === `#${name.toLowerCase()}`) ?? "Summary");
});
