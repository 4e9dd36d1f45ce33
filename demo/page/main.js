import { part } from "./card.js";
import { setUpCounter } from "./counter.js";
import { setUpRace } from "./race.js";
import { setUpSms } from "./sms.js";
import { setUpVote } from "./vote.js";

setUpSms(part(document, "#sms", HTMLElement));
setUpVote(part(document, "#vote", HTMLElement));
setUpRace(part(document, "#signup", HTMLElement), "/set/put", 20);
setUpCounter(part(document, "#counter", HTMLElement));
setUpRace(part(document, "#lock", HTMLElement), "/login", 10);
