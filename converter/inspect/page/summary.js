// The first view: what the model is, whether it converts, and whether it is safe to load.

function figures() {
  const values = sum(model.dtypes, (dtype) => dtype.count);
  const operators = sum(model.operators, (op) => op.count);
  const all = [
    [byteSize(model.sizes.file), "on disk"],
    model.parameter_count ? [grouped(model.parameter_count), "parameters"] : [grouped(values), "values in tensors"],
    [grouped(model.tensors.length), "tensors"],
    operators && [grouped(operators), "operators"],
  ];
  const figure = ([amount, what]) => html("div.card", {}, html("strong", {}, amount), muted(what));
  return html("div.figures", {}, all.filter(Boolean).map(figure));
}

function diagnostic({ message, where, module, notes, help }) {
  return html("div.diagnostic", {},
    html("p.message", {}, message),
    html("p", {},
      where.file && link(placeOf(where), () => showSource(where)),
      module && [muted(" in module "), code(module)]),
    where.text && html("pre", {}, markedLine(where)),
    [...notes, ...help].map((line) => html("p.advice", {}, line)));
}

// Targets are mostly blocked by the same things, which are shown once.
function verdicts() {
  const row = ({ target, command, blockers }) => [
    html("strong", {}, target),
    command ? html("span.badge.good", {}, "converts") : html("span.badge.bad", {}, "blocked"),
    command ? html("code.command", {}, command) : blockers[0].message,
  ];
  const blockers = new Map(model.verdicts.flatMap((each) => each.blockers).map((each) => [JSON.stringify(each), each]));
  return card("Conversion", table(model.verdicts, row), paged(html("div"), [...blockers.values()], diagnostic));
}

function signature() {
  const ports = (kind, all) => all.map(({ name, type }) => [kind, `${name}: ${type}`]);
  const rows = [
    ...model.methods.map((method) => ["method", method]),
    ...ports("input", model.inputs),
    ...ports("output", model.outputs),
    ...ports("state", model.state),
    ...model.guards.map((guard) => ["guard", guard]),
  ];
  return rows.length && card("Signature", table(rows, ([kind, text]) => [muted(kind), code(text)]));
}

function operators() {
  const rows = model.operators.slice(0, 10).map(({ name, count }) => [code(name), count, grouped(count)]);
  return rows.length && card("Commonest operators", bars(rows));
}

function dtypes() {
  const row = ({ name, count, bytes }) => [code(name), bytes, `${byteSize(bytes)} in ${counted(count, "value")}`];
  return model.dtypes.length && card("Weights", bars(model.dtypes.map(row)));
}

function pickled() {
  const unknown = model.globals.filter((global) => !global.is_known);
  const badge = (known) => (known ? html("span.badge.good", {}, "known") : html("span.badge.bad", {}, "unknown"));
  const all = [...unknown, ...model.globals.filter((global) => global.is_known)];
  return all.length && card("What the pickles call",
    unknown.length && html("p", {}, code("torch.load"), " would import the unknown ones, and may run them."),
    table(all, ({ name, is_known }) => [badge(is_known), code(name)]));
}

function buildSummary(pane) {
  pane.append(html("div.cards", {},
    figures(),
    model.faults.length && card("This file was read only in part", model.faults.map(diagnostic)),
    model.faults.length === 0 && verdicts(),
    html("div.columns", {}, signature(), dtypes(), operators(), pickled())));
}
