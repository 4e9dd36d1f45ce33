import { part, textElement } from "./card.js";

const LINES_KEPT = 6;

/**
 * @typedef {object} Reply
 * @property {import("./card.js").Tone} tone
 * @property {number} status 0 if nothing answered.
 * @property {string | null} rule The rule that refused.
 * @property {string} reason Why it did not pass, in the words of stile or the app.
 * @property {Headers} headers
 * @property {Record<string, any>} body
 */

/**
 * @param {string} path
 * @param {Reply} reply
 */
function log(path, { tone, status, rule, headers }) {
  const retryAfter = headers.has("Retry-After") ? `, Retry-After: ${headers.get("Retry-After")}` : "";
  const source = rule ? `Stile-Rule: ${rule}${retryAfter}` : tone === "refused" ? "from stile" : "from the app";
  const line = Object.assign(document.createElement("li"), { className: tone });
  line.append(
    textElement("b", status ? String(status) : "---"),
    textElement("span", `POST ${path}`),
    textElement("span", status ? source : "no answer"),
  );
  const lines = part(document, "#wire ol", HTMLElement);
  lines.replaceChildren(line, ...[...lines.children].slice(0, LINES_KEPT - 1));
}

/**
 * @param {Response} response
 * @returns {Promise<Reply>}
 */
async function read(response) {
  const { status, headers } = response;
  const body = await response.json();
  const isFromStile = headers.get("Content-Type") === "application/problem+json";
  const tone = isFromStile ? "refused" : response.ok && !body.code ? "passed" : "failed";
  return { tone, status, headers, body, rule: headers.get("Stile-Rule"), reason: body.detail ?? body.msg };
}

/**
 * Sends a request and shows it in the page's log. Never throws.
 * @param {string} path
 * @param {URLSearchParams | Record<string, string>} fields A form, or an object to send as JSON.
 * @returns {Promise<Reply>}
 */
export async function post(path, fields) {
  const content = fields instanceof URLSearchParams
    ? { body: fields }
    : { body: JSON.stringify(fields), headers: { "Content-Type": "application/json" } };
  /** @type {Reply} */
  const silence = {
    tone: "failed", status: 0, rule: null, headers: new Headers(), body: {},
    reason: "Nothing answered. Is scripts/demo still running?",
  };
  const reply = await fetch(path, { method: "POST", ...content }).then(read).catch(() => silence);
  log(path, reply);
  return reply;
}

/** @param {string} path */
export const get = async (path) => (await fetch(path)).json();
