// Puts the page together.

const MOST_FINDINGS_LISTED = 200;

const nodeTable = new NodeTable(select);
const graphPane = new GraphPane((position) => select(NODES.find((node) => node.position === position).row));

function select(/** @type {number} */ row) {
  nodeTable.reveal(NODES[row]);
  graphPane.reveal(NODES[row].position);
}

function reveal(/** @type {number | null | undefined} */ row) {
  if (NODES[row] === undefined) return;
  select(row);
  byId("explorer").scrollIntoView({ block: "center" });
}

function causeElement(cause, /** @type {number} */ target) {
  const entry = ([row, label, message]) => {
    const onclick = () => {
      graphPane.show(target + 1);
      reveal(row);
    };
    return element("li", {}, row === null ? label : element("button", { className: "link finding", onclick }, label), label ? ": " : "", message);
  };
  const list = element("ul", {}, ...cause.findings.slice(0, MOST_FINDINGS_LISTED).map(entry));
  if (cause.findings.length > MOST_FINDINGS_LISTED) list.append(element("li", {}, `and ${inFull(cause.findings.length - MOST_FINDINGS_LISTED)} more`));
  const facts = element("small", {}, ` ${cause.consequence} (${cause.rule}, evidence: ${cause.evidence})`);
  const summary = element("summary", {}, element("b", { className: cause.severity }, `${cause.severity}: `), cause.title, facts);
  const log = cause.log ? [element("p", { className: "faint" }, `The runtime says: ${cause.log}`)] : [];
  const isFirst = DATA.targets[target].causes[0] === cause && cause.severity !== "note";
  return element("details", { open: isFirst }, summary, list, ...log, element("p", {}, element("b", {}, "Remedy: "), cause.remedy));
}

function showTargets() {
  for (const [index, target] of DATA.targets.entries()) {
    const title = element("h2", {}, element("span", { className: `badge ${target.verdict}` }, target.verdict), target.description);
    const causes = target.causes.map((cause) => causeElement(cause, index));
    byId("targets").append(element("div", { className: "card" }, title, element("p", {}, target.summary), ...causes));
  }
}

function showInterface(/** @type {Sizes} */ sizes) {
  for (const side of ["inputs", "outputs"]) {
    const row = ({ name, dtype, shape }) => {
      const atSizes = shapeText(shape, sizes);
      return tableRow(name, dtype ?? "?", shapeText(shape), atSizes === shapeText(shape) ? "" : atSizes);
    };
    byId(side).replaceChildren(...DATA[side].map(row));
  }
  const rows = DATA.constraints.map(({ holds, node, why }) => tableRow(DATA.formulas[holds], node ? `${node}: ${why}` : why));
  byId("constraints").replaceChildren(...(rows.length > 0 ? rows : [tableRow("No constraint was found.")]));
}

function showWarnings(/** @type {Sizes} */ sizes) {
  const warnings = sizes.broken().map(({ holds, why }) => `These sizes break ${DATA.formulas[holds]} (${why}), so the figures do not hold.`);
  for (const target of DATA.targets) {
    const passed = target.causes.filter((cause) => sizes.value(cause.supportedWhile) === 0n);
    warnings.push(...passed.map((cause) => `At these sizes on ${target.name}: ${cause.title} (${cause.rule}).`));
  }
  byId("broken").textContent = warnings.join(" ");
  byId("broken").hidden = warnings.length === 0;
}

function recompute() {
  if (!byId("sizes").checkValidity()) return;
  const sizes = new Sizes(new Map([...byId("sizes").querySelectorAll("input")].map((field) => [field.dataset.symbol, BigInt(field.valueAsNumber)])));
  showWarnings(sizes);
  showCosts(sizes);
  showMemory(sizes, reveal);
  showInterface(sizes);
  nodeTable.update(sizes);
}

function setTheme(/** @type {boolean} */ isDark) {
  document.documentElement.className = isDark ? "dark" : "light";
}

document.title = `${DATA.model} - onnxscope`;
byId("model").textContent = DATA.model;
for (const [name, size] of Sizes.example().chosen) {
  const field = element("input", { type: "number", min: 1, max: Number.MAX_SAFE_INTEGER, required: true, value: size });
  field.dataset.symbol = name;
  byId("sizes").append(element("label", {}, name, field));
}
const modulesAt = (depth) => new Set(NODES.map((node) => node.modules[depth - 1])).size;
byId("depth").value = [1, 2, 3].find((depth) => modulesAt(depth) > 3) ?? 1;
byId("sizes").oninput = byId("depth").oninput = recompute;
byId("sizes").onsubmit = (event) => event.preventDefault();
byId("theme").onclick = () => setTheme(document.documentElement.className !== "dark");
setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
showTargets();
recompute();
