/** @import { Rule } from "./api.js" */
import { byId, fieldById, setText, showRows, within } from "./dom.js";
import { counted, whole } from "./format.js";
import { VERDICTS } from "./history.js";
import { drawPlot } from "./plot.js";

// Only these are drawn, so a file with thousands of rules costs the browser no more than a short one.
const ROWS_A_PAGE = 50;

let mostRows = ROWS_A_PAGE;
let redraw = () => {};

/** @param {Rule[]} rules */
function chosenFrom(rules) {
  const wanted = fieldById("filter").value.trim().toLowerCase();
  const chosen = rules.filter(({ name, kind, shadow, sentence }) =>
    `${name} ${kind} ${shadow ? "shadow" : ""} ${sentence}`.toLowerCase().includes(wanted));
  if (fieldById("order").value === "file") return chosen;
  return chosen.sort((a, b) => b.refused + b.shadow_refused - a.refused - a.shadow_refused);
}

/**
 * @param {HTMLElement} row
 * @param {Rule} rule
 */
function fillRow(row, rule) {
  setText(within(row, ".name"), rule.name);
  setText(within(row, ".kind"), rule.kind);
  setText(within(row, ".sentence"), rule.sentence);
  within(row, ".shadow").hidden = !rule.shadow;
  const shownAtZero = ["allowed", rule.shadow ? "shadow_refused" : "refused"];
  for (const verdict of VERDICTS) {
    const total = within(row, `.totals .${verdict}`);
    total.hidden = rule[verdict] === 0 && !shownAtZero.includes(verdict);
    setText(within(total, "b"), whole(rule[verdict]));
  }
}

/**
 * @param {Rule[]} rules
 * @param {import("./history.js").History} history
 */
export function showRules(rules, history) {
  redraw = () => showRules(rules, history);
  const chosen = chosenFrom(rules);
  const shown = chosen.slice(0, mostRows);
  showRows(byId("rules"), "rule-template", shown, (row, rule) => {
    fillRow(row, rule);
    drawPlot(row, history.samplesOf(rule.name), history.now);
  });
  byId("more-rules").hidden = shown.length === chosen.length;
  const count = `${shown.length < rules.length ? `${whole(shown.length)} of ` : ""}${counted(rules.length, "rule")}`;
  setText(byId("rule-count"), rules.length > 0 ? count : "The file has no rules, so everything passes.");
}

export function setUpRules() {
  const showUpTo = (/** @type {number} */ rows) => {
    mostRows = rows;
    redraw();
  };
  for (const id of ["filter", "order"]) byId(id).addEventListener("input", () => showUpTo(ROWS_A_PAGE));
  byId("more-rules").addEventListener("click", () => showUpTo(mostRows + ROWS_A_PAGE));
}
