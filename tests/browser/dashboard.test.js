import assert from "node:assert/strict";
import { PHONE, assertFitsScreen, assertLegibleInLightAndDark, pageTests, shows } from "./browser.js";

const SERVER = `
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000
admin: {listen: 127.0.0.1:8081, token: a+token/for=the-tests}
`;
const FILE = `${SERVER}
keys:
  phone: {param: phone_number, as: phone, region: CN}
  user: {param: user_id, as: exact}
rules:
  sms: {path: /sms/send, methods: POST, key: phone, quota: 2 per 24h}
  trial: {path: /sms/send, methods: POST, key: ip, quota: 1 per 24h, mode: shadow}
  no-us: {path: /sms/send, methods: POST, deny: true, when: {phone: US}}
  per-user: {path: /operation, methods: POST, key: user, quota: 1 per 24h}
  per-pair: {path: /operation, methods: POST, key: [user, ip], quota: 5 per 24h}
`;
const test = pageTests(FILE);

const sendSms = (servers) => servers.post("/sms/send", { phone_number: "13800138000" });
const ruleRow = (page, name) => page.locator("#rules li").filter({ has: page.getByText(name, { exact: true }) });
const totals = (page, name) => ruleRow(page, name).locator(".totals");
const drawn = (page, name, verdict) => ruleRow(page, name).locator(`path.${verdict}[d^=M]`);

async function open(page, servers) {
  await page.goto(`${servers.adminUrl}/#token=${servers.token}`);
  await shows(page.locator("#connection"), "Live");
}

async function lookUp(page, value, note) {
  await page.getByLabel("Phone, address, email or name").fill(value);
  await page.getByRole("button", { name: "Look up" }).click();
  await shows(page.locator("#lookup-note"), note);
}

async function reset(page, rule, answer = "Reset") {
  await page.getByRole("button", { name: new RegExp(`^Reset .* in ${rule}$`) }).click();
  await page.getByRole("dialog").getByRole("button", { name: answer }).click();
  if (answer === "Reset") await shows(page.locator("#lookup-note"), new RegExp(`^The rule ${rule} has forgotten`));
}

test("it asks for the token, and keeps it for this tab until sign-out", async (page, servers) => {
  await page.goto(servers.adminUrl);
  for (const token of ["wrong", "错误", servers.token]) {
    await page.getByLabel("Admin token").fill(token);
    await page.keyboard.press("Enter");
    if (token !== servers.token) await shows(page.getByRole("alert"), "That is not the admin token.");
  }
  await shows(page.locator("#connection"), "Live");
  await page.reload();
  await shows(page.locator("#connection"), "Live");
  await page.getByRole("button", { name: "Sign out" }).click();
  assert.equal(await page.locator("#board").isVisible(), false);
  assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
});

test("a token in the address is taken out of it, and lasts until the file changes it", async (page, servers) => {
  await open(page, servers);
  assert.equal(page.url(), `${servers.adminUrl}/`);
  await servers.reload(FILE.replace(servers.token, "another-token-for-the-tests"));
  await shows(page.getByRole("alert"), "That is not the admin token.");
  await open(page, servers);
});

test("it says so when the API is off", async (page, servers) => {
  await page.goto(`${servers.adminUrl}/#token=any`);
  await shows(page.getByRole("alert"), /The API is off/);
}, { yaml: FILE.replace(/, token: [^}]+/, "") });

test("rules show their sentences, totals and plots as requests come", async (page, servers) => {
  await open(page, servers);
  await shows(ruleRow(page, "sms").locator(".sentence"), /at most 2 per .* for each phone/);
  assert.equal(await drawn(page, "sms", "allowed").count(), 0);
  for (const status of [200, 200, 429, 429, 429]) assert.equal(await sendSms(servers), status);

  await shows(totals(page, "sms"), /^2 allowed\s+3 refused$/);
  await shows(totals(page, "trial"), /^1 allowed\s+[1-4] would be refused$/);
  for (const verdict of ["allowed", "refused"]) await drawn(page, "sms", verdict).waitFor();
  await drawn(page, "trial", "shadow_refused").waitFor();
  await shows(ruleRow(page, "per-user").locator(".peak"), "idle");
  await shows(page.locator("#most-refused li").filter({ hasText: "sms" }).locator(".count"), "3");
  assert.doesNotMatch(await page.content(), /13800138000/);
});

test("a blocked phone is found by any spelling, and reset after a confirmation", async (page, servers) => {
  await open(page, servers);
  await lookUp(page, "13800138000", "No rule holds anything on this value.");
  await lookUp(page, "+1 202 555 0143", /^Denied by no-us/);
  for (const status of [200, 200, 429]) assert.equal(await sendSms(servers), status);
  await lookUp(page, "+86 138 0013 8000", "Found 1 record.");
  await reset(page, "sms", "Cancel");
  await lookUp(page, "138-0013-8000", "Found 1 record.");
  await reset(page, "sms");
  await lookUp(page, "13800138000", "No rule holds anything on this value.");
  // The gateway may refuse from memory for up to a second more.
  await page.waitForTimeout(1100);
  assert.equal(await sendSms(servers), 200);
});

test("markup in a value stays text, and the value can be reset", async (page, servers) => {
  const value = "<img src=x onerror=alert(1)><b id=injected>";
  await open(page, servers);
  for (const status of [200, 429]) assert.equal(await servers.post("/operation", { user_id: value }), status);
  await page.locator("#most-refused li").waitFor();
  await lookUp(page, value, "Found 2 records.");
  await shows(page.locator("#found .key").first(), value);
  await assertFitsScreen(page);
  for (const rule of ["per-pair", "per-user"]) await reset(page, rule);
  assert.equal(await page.locator("main img, dialog img, #injected").count(), 0);
  await lookUp(page, value, "No rule holds anything on this value.");
}, PHONE);

test("it rides out a restart of the gateway, and keeps its plots", async (page, servers) => {
  await open(page, servers);
  for (const status of [200, 200]) assert.equal(await sendSms(servers), status);
  await shows(totals(page, "sms"), /^2 allowed/);
  await servers.stopGateway();
  await shows(page.locator("#connection"), "No answer, retrying");
  await lookUp(page, "13800138000", "The gateway did not answer.");
  await servers.startGateway();
  assert.equal(await sendSms(servers), 429);
  await shows(page.locator("#connection"), "Live");
  await shows(totals(page, "sms"), /^0 allowed\s+1 refused$/);
  for (const verdict of ["allowed", "refused"]) await drawn(page, "sms", verdict).waitFor();
});

test("it shows that Redis and the app are down", async (page, servers) => {
  await open(page, servers);
  await shows(page.locator("#store"), "Down");
  await shows(page.locator("#upstreams"), "Up");
  assert.equal(await sendSms(servers), 503);
  await shows(totals(page, "sms"), /1 without Redis/);
  await lookUp(page, "13800138000", /Redis/i);
  await servers.stopApp();
  assert.equal(await servers.post("/signup"), 502);
  await shows(page.locator("#upstreams"), "Down");
  await shows(page.locator("#upstream-detail"), new RegExp(`^${servers.appUrl}: .`));
}, { yaml: `redis: unix:///nonexistent/redis.sock\n${FILE}` });

test("a thousand rules from a reload can be paged, filtered and ordered", async (page, servers) => {
  await open(page, servers);
  await shows(page.locator("#rule-count"), "5 rules");
  const rules = Array.from({ length: 1000 }, (_, n) => `  rule-${n}: {path: /page/${n}, quota: 1 per 24h}\n`);
  await servers.reload(`${SERVER}rules:\n${rules.join("")}`);
  await shows(page.locator("#rule-count"), "50 of 1,000 rules");
  await page.getByRole("button", { name: "Show more" }).click();
  assert.equal(await page.locator("#rules li").count(), 100);

  for (const status of [404, 429]) assert.equal(await servers.post("/page/777"), status);
  await page.getByLabel("Order of rules").selectOption("Most refused");
  await shows(page.locator("#rules .name").first(), "rule-777");
  await drawn(page, "rule-777", "refused").waitFor();
  await page.getByLabel("Filter rules").fill("/PAGE/999");
  assert.deepEqual(await page.locator("#rules .name").allInnerTexts(), ["rule-999"]);

  await servers.reload(SERVER);
  await shows(page.locator("#rule-count"), /no rules/);
});

test("it fits a phone and is legible in light and dark", async (page, servers) => {
  await open(page, servers);
  for (const status of [200, 200, 429]) assert.equal(await sendSms(servers), status);
  await lookUp(page, "13800138000", "Found 1 record.");
  await page.locator("#most-refused li").first().waitFor();
  await assertLegibleInLightAndDark(page);
  await assertFitsScreen(page);
}, PHONE);
