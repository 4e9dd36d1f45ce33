// The arithmetic behind the dashboard's plots, on a clock that the test sets.
import assert from "node:assert/strict";
import { test } from "node:test";
import { History } from "../../gateway/admin/dashboard/history.js";

/** Each poll is [the browser's second, the gateway's uptime in seconds, the rule's total or null if it is absent]. */
function barsAfter(...polls) {
  const history = new History();
  for (const [second, uptime, allowed] of polls) {
    const rules = allowed === null ? [] : [{ name: "rule", allowed, refused: 0, shadow_refused: 0, store_down: 0 }];
    history.add({ uptime_ms: uptime * 1000, requests: 0, rules }, second * 1000);
  }
  return history.samplesOf("rule").map(({ from, to, rates }) => [from / 1000, to / 1000, rates.allowed]);
}

test("totals from before the page opened are no spike", () => {
  assert.deepEqual(barsAfter([0, 500, 9000], [1, 501, 9003]), [[0, 1, 3]]);
});

test("a late poll spreads its requests over the time that passed", () => {
  assert.deepEqual(barsAfter([0, 500, 0], [10, 510, 40]), [[0, 10, 4]]);
});

test("a restarted gateway counts from zero, and from its start", () => {
  assert.deepEqual(barsAfter([0, 500, 100], [1, 501, 105], [9, 2, 6]), [[0, 1, 5], [7, 9, 3]]);
});

test("a restart is noticed even when the second run is already the longer one", () => {
  assert.deepEqual(barsAfter([0, 5, 100], [30, 20, 40]), [[10, 30, 2]]);
});

test("a rule that a reload brings back is no spike", () => {
  assert.deepEqual(barsAfter([0, 500, 900], [1, 501, null], [2, 502, 900], [3, 503, 901]), [[2, 3, 1]]);
});

test("bars older than a minute are dropped", () => {
  assert.deepEqual(barsAfter([0, 500, 0], [1, 501, 1], [2, 502, 3], [61, 561, 3]), [[1, 2, 2]]);
});
