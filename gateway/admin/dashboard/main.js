import { fetchStatus, token } from "./api.js";
import { byId, fieldById, setText } from "./dom.js";
import { History } from "./history.js";
import { clearLookup, setUpLookup } from "./lookup.js";
import { showOverview } from "./overview.js";
import { setUpRules, showRules } from "./rules.js";

const POLL_MS = 1000;

// Signing in or out starts another session, which ends the polling of the one before.
let session = 0;

/** @param {boolean} isSignedIn */
function showScreen(isSignedIn) {
  byId("sign-in").hidden = isSignedIn;
  byId("board").hidden = byId("sign-out").hidden = !isSignedIn;
}

function signOut(reason = "") {
  session += 1;
  token.forget();
  clearLookup();
  showScreen(false);
  fieldById("lookup-value").value = "";
  for (const id of ["version", "connection"]) setText(byId(id), "");
  setText(byId("sign-in-problem"), reason);
  byId("token").focus();
}

async function poll() {
  const ownSession = ++session;
  const history = new History();
  while (ownSession === session) {
    const { answer: status, problem } = await fetchStatus();
    if (ownSession !== session) return;
    if (problem?.status === 401) return signOut("That is not the admin token.");
    if (problem?.status === 403) return signOut(problem.detail);
    byId("board").classList.toggle("stale", !status);
    if (status) {
      history.add(status, Date.now());
      showOverview(status, history);
      showRules(status.rules, history);
      showScreen(true);
      setText(byId("connection"), status.ready ? "Live" : "Starting or draining", status.ready ? "good" : "warn");
    } else {
      byId("sign-out").hidden = false;
      setText(byId("connection"), "No answer, retrying", "bad");
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** Browsers send no fragment to any server, so a link may carry the token there. */
function takeTokenFromAddress() {
  const given = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!given) return false;
  window.history.replaceState(null, "", location.pathname + location.search);
  try {
    token.set(decodeURIComponent(given));
  } catch {
    token.set(given); // It has a bare percent sign.
  }
  return true;
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  token.set(fieldById("token").value);
  fieldById("token").value = "";
  setText(byId("sign-in-problem"), "");
  poll();
});
byId("sign-out").addEventListener("click", () => signOut());
window.addEventListener("hashchange", () => takeTokenFromAddress() && poll());
setUpRules();
setUpLookup();

takeTokenFromAddress();
if (token.get()) poll();
else signOut();
