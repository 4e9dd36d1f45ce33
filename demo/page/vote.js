import { part, say } from "./card.js";
import { get, post } from "./wire.js";

/** @type {Record<string, string>} */
const REFUSALS = {
  "one-vote-each": "This address has already voted.",
  "ten-voters-a-day": "Ten addresses have voted today. The poll opens again tomorrow.",
};

/** @param {HTMLElement} card */
export function setUpVote(card) {
  const voter = part(card, "#voter", HTMLInputElement);
  const choices = part(card, ".ballot", HTMLElement).querySelectorAll("button");

  /** @param {Record<string, number>} votes */
  function showVotes(votes) {
    const total = Object.values(votes).reduce((sum, count) => sum + count);
    for (const choice of choices) {
      part(choice, "b", HTMLElement).textContent = String(votes[choice.value]);
      choice.style.setProperty("--share", `${(100 * votes[choice.value]) / (total || 1)}%`);
    }
  }

  for (const choice of choices) {
    choice.addEventListener("click", async () => {
      const reply = await post("/vote/submit", new URLSearchParams({ ip: voter.value, choice: choice.value }));
      if (reply.tone !== "passed") {
        return say(card, reply.tone, (reply.status === 429 && REFUSALS[reply.rule ?? ""]) || reply.reason);
      }
      showVotes(reply.body.votes);
      say(card, "passed", `Counted for ${choice.value}. Vote again!`);
    });
  }

  part(card, "#next-voter", HTMLButtonElement).addEventListener("click", () => {
    voter.value = `192.0.2.${((Number(voter.value.split(".")[3]) || 0) % 254) + 1}`;
    say(card, "", "");
  });

  get("/votes").then(({ votes }) => showVotes(votes));
}
