import { Countdown, onSubmit, part, say, textElement } from "./card.js";
import { get, post } from "./wire.js";

const VALID_SECONDS = 120; // `valid` of send-code in conf/stile.yaml
const MESSAGES_SHOWN = 3;

/** @param {string} phone */
async function showInbox(phone) {
  /** @type {{messages: string[]}} */
  const { messages } = await get(`/inbox?${new URLSearchParams({ to: phone })}`);
  part(document, "#phone-number", HTMLElement).textContent = phone;
  part(document, "#phone-messages", HTMLElement)
    .replaceChildren(...messages.slice(-MESSAGES_SHOWN).map((text) => textElement("li", text)));
}

/** @param {HTMLElement} card */
export function setUpSms(card) {
  const countdown = new Countdown(card, "Valid for", () => say(card, "failed", "The code has expired."));

  onSubmit(part(card, "#sms-send", HTMLFormElement), async (fields) => {
    const reply = await post("/CodeSenderServlet", new URLSearchParams(fields));
    if (reply.rule === "three-codes-a-day" && reply.status === 429) {
      return say(card, reply.tone, "This phone has had its three codes for today.");
    }
    if (reply.tone !== "passed") return say(card, reply.tone, reply.reason);
    countdown.start(VALID_SECONDS);
    await showInbox(reply.body.to);
    say(card, "passed", `Sent to ${reply.body.to}. ${reply.headers.get("RateLimit-Remaining")} of 3 left today.`);
  });

  onSubmit(part(card, "#sms-verify", HTMLFormElement), async (fields) => {
    const phone = part(card, "[name=phone_number]", HTMLInputElement).value;
    const reply = await post("/CodeVerifyServlet", new URLSearchParams({ ...fields, phone_number: phone }));
    if (reply.tone === "passed" || reply.status === 429) countdown.stop();
    say(card, reply.tone, reply.tone === "passed" ? `Verified ${reply.body.verified}. Try it again.` : reply.reason);
  });
}
