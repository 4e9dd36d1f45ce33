import { Countdown, onSubmit, part, say } from "./card.js";
import { post } from "./wire.js";

/** @param {HTMLElement} card */
export function setUpCounter(card) {
  const form = part(card, "form", HTMLFormElement);
  const pips = card.querySelectorAll(".pips li");
  const countdown = new Countdown(card, "Shut out for", clear);

  /**
   * @param {number} used
   * @param {string} tone
   */
  function fillPips(used, tone) {
    pips.forEach((pip, index) => (pip.className = index < used ? tone : ""));
  }

  function clear() {
    countdown.stop();
    fillPips(0, "");
    say(card, "", "");
  }

  form.addEventListener("input", clear);
  onSubmit(form, async (fields) => {
    const reply = await post("/operation", new URLSearchParams(fields));
    if (reply.status === 429) {
      fillPips(pips.length, "refused");
      countdown.start(Number(reply.headers.get("Retry-After")));
      return say(card, "refused", "Too many. The minute starts again.");
    }
    if (reply.tone !== "passed") return say(card, reply.tone, reply.reason);
    const left = Number(reply.headers.get("RateLimit-Remaining"));
    countdown.stop();
    fillPips(pips.length - left, "passed");
    say(card, "passed", `Done. ${left} of ${pips.length} left.`);
  });
}
