import { onSubmit, part, say, textElement } from "./card.js";
import { post } from "./wire.js";

/**
 * @param {HTMLElement} card
 * @param {import("./wire.js").Reply[]} replies
 */
function sumUp(card, replies) {
  const [passed, refused, failed] =
    ["passed", "refused", "failed"].map((tone) => replies.filter((reply) => reply.tone === tone));
  const counts = [`${passed.length} ${passed.length === 1 ? "account" : "accounts"} made`];
  if (refused.length > 0) counts.push(`${refused.length} refused by stile`);
  if (failed.length > 0) counts.push(`${failed.length} failed`);
  const reason = passed.length > 1 ? "That is the race." : passed.length === 1 ? "" : (failed[0] ?? refused[0]).reason;
  const tone = passed.length === 1 ? "passed" : refused.length === replies.length ? "refused" : "failed";
  say(card, tone, `${counts.join(", ")}. ${reason}`.trim());
}

/**
 * Makes a card's form send many copies of itself at once.
 * @param {HTMLElement} card
 * @param {string} path
 * @param {number} copies
 */
export function setUpRace(card, path, copies) {
  const racers = Array.from({ length: copies }, () => textElement("li"));
  const button = part(card, "button", HTMLButtonElement);
  part(card, ".racers", HTMLElement).append(...racers);

  onSubmit(part(card, "form", HTMLFormElement), async (fields) => {
    const prefix = part(card, "[type=checkbox]", HTMLInputElement).checked ? "/unguarded" : "";
    button.disabled = true;
    say(card, "", "");
    const replies = await Promise.all(racers.map(async (racer) => {
      racer.className = "flying";
      const reply = await post(prefix + path, fields);
      racer.className = reply.tone;
      return reply;
    }));
    button.disabled = false;
    sumUp(card, replies);
  });

  // The app already has the value of the last race, so the comparison needs another.
  part(card, "[type=checkbox]", HTMLInputElement).addEventListener("change", () => {
    const unique = part(card, "label:last-child > input[name]", HTMLInputElement);
    unique.value = unique.value.replace(/\d*(?=@|$)/, (number) => String(Number(number || 1) + 1));
  });
}
