/** @import { Counts, Status, Verdict } from "./api.js" */

/** @typedef {{from: number, to: number, rates: Counts}} Sample Requests a second between two polls. */

export const SPAN_MS = 60_000;

/** @type {Verdict[]} In the order in which a plot stacks them. */
export const VERDICTS = ["allowed", "shadow_refused", "refused", "store_down"];

/** Turns the gateway's running totals into rates over the last minute. */
export class History {
  /** @type {{status: Status, at: number} | undefined} */
  #last;
  /** @type {Map<string, Sample[]>} By rule; idle intervals are left out. */
  #samples = new Map();
  requestRate = 0;
  refusalRate = 0;
  now = 0;

  /**
   * @param {Status} status
   * @param {number} now In milliseconds.
   */
  add(status, now) {
    const last = this.#last;
    this.#last = { status, at: now };
    this.now = now;
    if (!last) return;

    // A gateway that started since the last poll has counted from zero.
    const hasRestarted = status.uptime_ms < Math.max(last.status.uptime_ms, now - last.at);
    const before = hasRestarted ? undefined : last.status;
    const from = hasRestarted ? Math.max(last.at, now - status.uptime_ms) : last.at;
    const seconds = Math.max(1, status.uptime_ms - (before?.uptime_ms ?? 0)) / 1000;
    const rate = (/** @type {number} */ total, earlier = 0) => Math.max(0, total - earlier) / seconds;
    const rulesBefore = new Map(before?.rules.map((rule) => [rule.name, rule]));

    this.requestRate = rate(status.requests, before?.requests);
    this.refusalRate = 0;
    this.#samples = new Map(status.rules.map((rule) => {
      // A rule that a reload has brought back still has its old totals.
      const earlier = before && (rulesBefore.get(rule.name) ?? rule);
      const rates = /** @type {Counts} */ (
        Object.fromEntries(VERDICTS.map((verdict) => [verdict, rate(rule[verdict], earlier?.[verdict])]))
      );
      const samples = this.samplesOf(rule.name).filter(({ to }) => to > now - SPAN_MS);
      if (totalOf(rates) > 0) samples.push({ from, to: now, rates });
      this.refusalRate += rates.refused;
      return [rule.name, samples];
    }));
  }

  /** @param {string} rule */
  samplesOf(rule) {
    return this.#samples.get(rule) ?? [];
  }
}

/** @param {Counts} counts */
export const totalOf = (counts) => VERDICTS.reduce((sum, verdict) => sum + counts[verdict], 0);
