// The TorchScript in the file. Each piece of it leads to the Python that it was made from.

function codeListing({ pieces }, chosen) {
  const piece = ({ text, source }) => {
    const where = model.sources[source];
    if (!where) return text;
    const choose = (element) => {
      for (const other of document.querySelectorAll(".piece.chosen")) other.classList.remove("chosen");
      element.classList.add("chosen");
      showSource(where);
    };
    return html(isSamePlace(chosen, where) ? "span.piece.chosen" : "span.piece", pressable(choose), text);
  };
  return html("pre", {}, pieces.map(piece));
}

function showCode(file, chosen) {
  const { pane } = views.get("Code");
  pane.querySelector("select").selectedIndex = file;
  pane.querySelector(".listing").replaceChildren(codeListing(model.code[file], chosen));
}

function revealCode(file, where) {
  showView("Code");
  showCode(file, where);
  document.querySelector(".piece.chosen").focus();
}

function buildCode(pane) {
  const onchange = ({ target }) => showCode(target.selectedIndex);
  const options = model.code.map(({ name }) => html("option", {}, name));
  const files = html("select", { "aria-label": "File", onchange }, options);
  const hint = muted("Click an underlined piece to see the Python that it came from.");
  pane.append(html("div.cards", {}, html("section.card", {}, html("div.tools", {}, files, hint), html("div.listing"))));

  const rootFile = `code/${model.tree.text.split(".").slice(0, -1).join("/")}.py`;
  showCode(Math.max(model.code.findIndex(({ name }) => name === rootFile), 0));
}
