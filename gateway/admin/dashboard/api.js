/**
 * @typedef {"allowed" | "refused" | "shadow_refused" | "store_down"} Verdict
 * @typedef {Record<Verdict, number>} Counts
 * @typedef {Counts & {name: string, kind: string, shadow: boolean, sentence: string}} Rule
 * @typedef {{rule: string, value: string, summary: string}} Found
 *
 * @typedef {object} Status
 * @property {string} version
 * @property {boolean} ready
 * @property {number} uptime_ms
 * @property {number} requests
 * @property {number} connections
 * @property {{up: boolean, problem: string}} store
 * @property {{url: string, up: boolean, problem: string}[]} upstreams
 * @property {Rule[]} rules
 * @property {{rule: string, key: string, count: number}[]} most_refused
 */

const TOKEN_ITEM = "stile-token";
const STATUS_TIMEOUT_MS = 5000;
const SEARCH_TIMEOUT_MS = 120_000; // A search may scan all of Redis.

export const token = {
  get: () => sessionStorage.getItem(TOKEN_ITEM),
  set: (/** @type {string} */ value) => sessionStorage.setItem(TOKEN_ITEM, value.trim()),
  forget: () => sessionStorage.removeItem(TOKEN_ITEM),
};

/** @typedef {{status: number, detail: string}} Problem Its status is 0 if the gateway did not answer. */

/**
 * @param {string} name
 * @param {number} timeoutMs
 * @param {object} [parameters]
 * @returns {Promise<{answer?: any, problem?: Problem}>}
 */
async function call(name, timeoutMs, parameters) {
  // A header is bytes, and fetch takes them as one character each.
  const tokenBytes = String.fromCharCode(...new TextEncoder().encode(token.get() ?? ""));
  try {
    // The address is relative, so the dashboard also works below a path of another proxy.
    const response = await fetch(`api/${name}`, {
      method: parameters ? "POST" : "GET",
      headers: { Authorization: `Bearer ${tokenBytes}` },
      body: JSON.stringify(parameters),
      signal: AbortSignal.timeout(timeoutMs),
    });
    const answer = await response.json();
    return response.ok ? { answer } : { problem: { status: response.status, detail: answer.detail } };
  } catch {
    return { problem: { status: 0, detail: "The gateway did not answer." } };
  }
}

/** @returns {Promise<{answer?: Status, problem?: Problem}>} */
export const fetchStatus = () => call("status", STATUS_TIMEOUT_MS);

/**
 * @param {string} value
 * @returns {Promise<{answer?: {found: Found[], denied_by: string[]}, problem?: Problem}>}
 */
export const find = (value) => call("find", SEARCH_TIMEOUT_MS, { value });

/** @param {Found} found */
export const reset = ({ rule, value }) => call("reset", SEARCH_TIMEOUT_MS, { rule, printed: value });
