import { setText, within } from "./dom.js";
import { rough } from "./format.js";
import { SPAN_MS, VERDICTS, totalOf } from "./history.js";

// In the units of the plot's viewBox. The space above the tallest bar is for the label.
const WIDTH = 600;
const HEIGHT = 100;
const TALLEST_BAR = 68;
const GAP = 2;

/**
 * Draws stacked bars, with the present at the right edge.
 * @param {HTMLElement} row
 * @param {import("./history.js").Sample[]} samples
 * @param {number} now
 */
export function drawPlot(row, samples, now) {
  const peak = Math.max(0, ...samples.map(({ rates }) => totalOf(rates)));
  const xOf = (/** @type {number} */ time) => WIDTH * (1 - (now - time) / SPAN_MS);
  const tops = samples.map(() => HEIGHT);
  for (const verdict of VERDICTS) {
    const bars = samples.map(({ from, to, rates }, index) => {
      if (rates[verdict] === 0) return "";
      const bottom = tops[index];
      tops[index] -= (TALLEST_BAR * rates[verdict]) / peak;
      const left = Math.min(xOf(from) + GAP, xOf(to) - GAP);
      return `M${left} ${bottom}V${tops[index]}H${xOf(to)}V${bottom}Z`;
    });
    within(row, `path.${verdict}`).setAttribute("d", bars.join(""));
  }
  setText(within(row, ".peak"), peak > 0 ? `peak ${rough(peak)}/s` : "idle");
  const words = peak > 0 ? `Up to ${rough(peak)} requests a second` : "No requests";
  within(row, "svg").setAttribute("aria-label", `${words} in the last minute`);
}
