/** @import { Status } from "./api.js" */
import { byId, setText, showRows, within } from "./dom.js";
import { counted, duration, rough, whole } from "./format.js";

/** @param {Status} status */
function showUpstreams({ upstreams }) {
  const down = upstreams.filter(({ up }) => !up);
  const upCount = upstreams.length - down.length;
  const headline = upstreams.length > 1 ? `${upCount} of ${upstreams.length} up` : upCount > 0 ? "Up" : "Down";
  setText(byId("upstreams"), headline, down.length === 0 ? "good" : upCount > 0 ? "warn" : "bad");
  const lines = (down.length > 0 ? down : upstreams).map(({ url, up, problem }) => (up ? url : `${url}: ${problem}`));
  setText(byId("upstream-detail"), lines.join("\n"));
}

/** @param {Status} status */
function showMostRefused({ most_refused: entries, rules }) {
  const shadowRules = new Set(rules.filter(({ shadow }) => shadow).map(({ name }) => name));
  showRows(byId("most-refused"), "refused-template", entries, (row, { rule, key, count }) => {
    setText(within(row, ".key"), key || "everyone");
    setText(within(row, ".name"), shadowRules.has(rule) ? `${rule} (shadow)` : rule);
    row.className = shadowRules.has(rule) ? "shadow_refused" : "refused";
    setText(within(row, ".count"), whole(count));
    row.style.setProperty("--share", `${(100 * count) / entries[0].count}%`);
  });
}

/**
 * Everything about the gateway as a whole.
 * @param {Status} status
 * @param {import("./history.js").History} history
 */
export function showOverview(status, history) {
  const { store } = status;
  setText(byId("version"), `${status.version} · up ${duration(status.uptime_ms)}`);
  setText(byId("request-rate"), rough(history.requestRate));
  setText(byId("traffic"), `${whole(status.requests)} in all · ${counted(status.connections, "connection")}`);
  setText(byId("refusal-rate"), rough(history.refusalRate));
  setText(byId("refusals"), `${whole(status.rules.reduce((sum, rule) => sum + rule.refused, 0))} in all`);
  setText(byId("store"), store.up ? "Up" : "Down", store.up ? "good" : "bad");
  setText(byId("store-detail"), store.up ? "Answering" : store.problem);
  showUpstreams(status);
  showMostRefused(status);
}
