// Each target's verdict and findings, at the chosen sizes.

const MOST_FINDINGS_LISTED = 200;
const VERDICTS = ["pass", "uncertain", "fail"];

const worstOf = (/** @type {string[]} */ order, /** @type {string[]} */ values) =>
  order[values.reduce((worst, value) => Math.max(worst, order.indexOf(value)), 0)];

/** The causes that remain. A limit on sizes that holds is gone, and one that is broken is marked. */
function causesAt(target, /** @type {Sizes} */ sizes) {
  return target.causes.flatMap((cause) => {
    if (cause.isAboutOpenSizes) return [];
    if (cause.supportedWhile === null) return [cause];
    const holds = ([, , , own]) => sizes.value(own ?? cause.supportedWhile);
    const findings = cause.findings.filter((finding) => holds(finding) !== 1n);
    const isBroken = findings.some((finding) => holds(finding) === 0n);
    const consequence = isBroken ? "these sizes are beyond the limit" : cause.consequence;
    return findings.length === 0 ? [] : [{ ...cause, findings, isBroken, consequence, severity: "warning" }];
  });
}

/** Empty if the page can tell what `check` would say. */
function whyUndecided(target, causes, /** @type {string} */ verdict) {
  if (causes.some((cause) => cause.isBroken)) return "These sizes break a limit, and the page cannot tell what that does to the other nodes.";
  if (target.hasLimits) return "The page cannot work out the shares and the partitions that the gate limits.";
  if (DATA.hasShapeArithmetic && verdict !== "pass") return "Fixed sizes let a runtime fold shape arithmetic, which can end some of these findings.";
  return "";
}

/** Without `sizes`, or for a static model, it is what the command line found. */
function targetAt(target, /** @type {Sizes | null} */ sizes) {
  const statuses = [...target.statuses].map((digit) => STATUSES[digit]);
  if (sizes === null || sizes.chosen.size === 0) return { ...target, statuses, whyUndecided: "" };

  const causes = causesAt(target, sizes);
  const rowsOf = (list) => new Set(list.filter((cause) => cause.status === "uncertain").flatMap((cause) => cause.findings.map(([row]) => row)));
  const stillUncertain = rowsOf(causes);
  for (const row of rowsOf(target.causes)) {
    if (statuses[row] === "uncertain" && !stillUncertain.has(row)) statuses[row] = "supported";
  }
  const verdict = worstOf(VERDICTS, causes.map((cause) => cause.verdict));
  const why = whyUndecided(target, causes, verdict);
  const counts = ["supported", "folded", "host", "uncertain", "fallback", "rejected"]
    .map((status) => [statuses.filter((each) => each === status).length, status])
    .filter(([count]) => count > 0)
    .map(([count, status]) => `${inFull(count)} ${status}`);
  const summary = `At these sizes, of ${inFull(statuses.length)} nodes: ${counts.join(", ")}.`;
  return { ...target, statuses, causes, summary, verdict: why ? "undecided" : verdict, whyUndecided: why };
}

/** What stands between backticks is code. */
const withCode = (/** @type {string} */ text) => text.split("`").map((part, i) => (i % 2 === 1 ? element("code", {}, part) : part));

function causeElement(cause, /** @type {boolean} */ isOpen, /** @type {(row: number) => void} */ onChoose) {
  const entry = ([row, label, message]) => {
    const node = row === null ? label : element("button", { className: "link finding", onclick: () => onChoose(row) }, label);
    return element("li", {}, node, label ? ": " : "", message);
  };
  const list = element("ul", {}, ...cause.findings.slice(0, MOST_FINDINGS_LISTED).map(entry));
  if (cause.findings.length > MOST_FINDINGS_LISTED) list.append(element("li", {}, `and ${inFull(cause.findings.length - MOST_FINDINGS_LISTED)} more`));
  const facts = element("small", {}, ` ${cause.consequence} (${cause.rule}, evidence: ${cause.evidence})`);
  const summary = element("summary", {}, element("b", { className: cause.severity }, `${cause.severity}: `), cause.title, facts);
  const log = cause.log ? [element("p", { className: "faint" }, `The runtime says: ${cause.log}`)] : [];
  return element("details", { open: isOpen }, summary, list, ...log, element("p", {}, element("b", {}, "Remedy: "), ...withCode(cause.remedy)));
}

function targetCard(target, /** @type {Sizes | null} */ sizes, /** @type {(row: number) => void} */ onChoose) {
  const title = element("h2", {}, element("span", { className: `badge ${target.verdict}` }, target.verdict), target.description);
  const card = element("div", { className: "card" }, title, element("p", { className: "summary" }, target.summary));
  if (sizes?.chosen.size > 0) {
    const dims = [...sizes.chosen].map(([name, size]) => `${name}=${size}`).join(",");
    const lead = target.whyUndecided ? `${target.whyUndecided} For the verdict, run ` : "For the shares and the partitions, run ";
    card.append(element("p", { className: target.whyUndecided ? "command" : "command faint" }, lead, element("code", {}, `${DATA.checkCommand} --dim ${dims}`)));
  }
  card.append(...target.causes.map((cause, i) => causeElement(cause, i === 0 && cause.severity !== "note", onChoose)));
  return card;
}

/** Why a node is not simply supported, on each target. */
function findingsOf(targets, /** @type {number} */ row) {
  return targets.flatMap((target) =>
    target.causes.flatMap((cause) =>
      cause.findings.filter(([own]) => own === row).map(([, , message]) => `On ${target.name} (${target.statuses[row]}): ${cause.title}; ${message}.`),
    ),
  );
}
