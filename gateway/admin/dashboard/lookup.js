/** @import { Found } from "./api.js" */
import { find, reset } from "./api.js";
import { byId, fieldById, fromTemplate, setText, within } from "./dom.js";
import { counted } from "./format.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
const note = byId("lookup-note");

// Tells the latest search from a slower, earlier one.
let searches = 0;

/**
 * The API marks a combination of values, or an unprintable one, so that it can be passed back.
 * @param {Found} found
 */
const keyOf = ({ value }) => value.replace(/^stored:/, "");

export function clearLookup() {
  searches += 1;
  dialog.close();
  byId("found").replaceChildren();
  setText(note, "", "");
}

/**
 * @param {Found} found
 * @param {HTMLElement} row
 */
function askToReset(found, row) {
  setText(byId("confirm-text"), `The rule ${found.rule} will forget ${keyOf(found)}, with any ban. There is no undo.`);
  byId("confirm-yes").onclick = async () => {
    dialog.close();
    const { problem } = await reset(found);
    if (problem) return setText(note, problem.detail, "bad");
    row.remove();
    setText(note, `The rule ${found.rule} has forgotten ${keyOf(found)}.`, "");
    byId("lookup-value").focus();
  };
  dialog.showModal();
}

/** @param {Found} found */
function rowFor(found) {
  const row = fromTemplate("found-template");
  setText(within(row, ".name"), found.rule);
  setText(within(row, ".key"), keyOf(found));
  setText(within(row, ".summary"), found.summary);
  const button = within(row, "button");
  button.setAttribute("aria-label", `Reset ${keyOf(found)} in ${found.rule}`);
  button.addEventListener("click", () => askToReset(found, row));
  return row;
}

/** @param {string} value */
async function lookUp(value) {
  clearLookup();
  setText(note, "Looking…");
  const search = searches;
  const { answer, problem } = await find(value);
  if (search !== searches) return;
  if (!answer) return setText(note, problem?.detail ?? "", "bad");
  const findings = [];
  if (answer.denied_by.length > 0) findings.push(`Denied by ${answer.denied_by.join(", ")} in the file.`);
  if (answer.found.length > 0) findings.push(`Found ${counted(answer.found.length, "record")}.`);
  setText(note, findings.join(" ") || "No rule holds anything on this value.");
  byId("found").append(...answer.found.map(rowFor));
}

export function setUpLookup() {
  byId("confirm-no").addEventListener("click", () => dialog.close());
  byId("lookup-form").addEventListener("submit", (event) => {
    event.preventDefault();
    lookUp(fieldById("lookup-value").value);
  });
}
