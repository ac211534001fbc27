// The archive's entries, and the extra files among them.

function extraFile({ name, size, text }) {
  return foldable([code(name), " ", muted(byteSize(size))], () => html("pre", {}, text), model.extras.length === 1);
}

function buildArchive(pane) {
  const row = (entry) => [code(entry.name), grouped(entry.size), grouped(entry.compressed_size)];
  const entries = html("div.entries", {}, table(model.entries, row, ["Name", "Bytes", "Bytes in the file"]));
  pane.append(html("div.cards", {},
    model.extras.length && card("Extra files", paged(html("div"), model.extras, extraFile)),
    model.entries.length && card("Entries", entries)));
}
