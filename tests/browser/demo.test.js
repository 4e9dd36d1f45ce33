import assert from "node:assert/strict";
import { PHONE, assertFitsScreen, assertLegibleInLightAndDark, pageTests, shows } from "./browser.js";
import { DEMO_FILE } from "./servers.js";

const test = pageTests(DEMO_FILE);

async function openCard(page, servers, name) {
  await page.goto(servers.url);
  const card = page.getByRole("region", { name });
  /** Presses a button, and waits for the card's verdict. */
  card.press = async (button, verdict) => {
    const reply = page.waitForResponse((response) => response.request().method() === "POST");
    await card.getByRole("button", { name: button }).click();
    await reply;
    await shows(card.getByRole("status"), verdict);
  };
  return card;
}

test("a code arrives on the phone and works once", async (page, servers) => {
  const card = await openCard(page, servers, "SMS code");
  await card.press("Send code", "Sent to +8613800138000. 2 of 3 left today.");
  const [code] = /\d{6}/.exec(await card.getByRole("listitem").innerText());
  await shows(card.getByRole("timer"), /^Valid for 1:\d\d$/);

  await card.getByLabel("Code", { exact: true }).fill(code === "000000" ? "000001" : "000000");
  await card.press("Verify", /code/);
  await shows(page.locator("#wire li").first(), /403[^]*verify-code/);
  await card.getByLabel("Code", { exact: true }).fill(code);
  await card.press("Verify", /^Verified \+8613800138000/);
  assert.equal(await card.getByRole("timer").count(), 0);
  await card.press("Verify", /code/);
  await shows(page.locator("#wire li").first(), /403[^]*verify-code/);
});

test("the countdown ends with the code", async (page, servers) => {
  await page.clock.install();
  const card = await openCard(page, servers, "SMS code");
  await card.press("Send code", /^Sent/);
  await page.clock.fastForward("02:00");
  await shows(card.getByRole("status"), "The code has expired.");
});

test("the fourth spelling of one number gets no code", async (page, servers) => {
  const card = await openCard(page, servers, "SMS code");
  for (const [number, verdict] of [
    ["not a number", /phone_number/],
    ["13800138000", /2 of 3/],
    ["+86 138 0013 8000", /1 of 3/],
    ["0086-13800138000", /0 of 3/],
    ["１３８００１３８０００", "This phone has had its three codes for today."],
  ]) {
    await card.getByLabel("Phone number").fill(number);
    await card.press("Send code", verdict);
  }
  assert.equal(await card.getByRole("listitem").count(), 3);
});

// The poll's day must not end during the test, so its time zone is one where it is about noon.
const hoursPastNoon = new Date().getUTCHours() - 12;
const NOON_ZONE = `Etc/GMT${hoursPastNoon < 0 ? "" : "+"}${hoursPastNoon}`;

test("an address votes once, and the eleventh not at all", async (page, servers) => {
  const card = await openCard(page, servers, "Vote");
  await card.press("Tea", /^Counted for Tea/);
  await card.press("Coffee", "This address has already voted.");
  for (let voter = 2; voter <= 11; ++voter) {
    await card.getByRole("button", { name: "Next voter" }).click();
    await card.press("Cocoa", voter <= 10 ? /^Counted for Cocoa/ : /^Ten addresses have voted today/);
  }
  assert.deepEqual(await card.locator(".ballot b").allInnerTexts(), ["1", "0", "9"]);
}, { yaml: `timezone: ${NOON_ZONE}\n${DEMO_FILE}` });

test("one of twenty sign-ups gets through, after a rejected one freed the email", async (page, servers) => {
  const card = await openCard(page, servers, "Sign-up");
  await card.getByLabel("Name").fill("");
  await card.press("Fire 20", /^0 accounts made.*A name is required/);
  await card.getByLabel("Name").fill("Ada");
  await card.press("Fire 20", "1 account made, 19 refused by stile.");
  assert.equal(await card.locator(".racers .refused").count(), 19);
  await card.getByLabel("Email").fill("ADA@example.com");
  await card.press("Fire 20", /^0 accounts made, 20 refused by stile/);
});

test("the counter shuts out one operation of one user", async (page, servers) => {
  const card = await openCard(page, servers, "Timed counter");
  for (const left of [4, 3, 2, 1, 0]) await card.press("Do it", `Done. ${left} of 5 left.`);
  await card.press("Do it", /^Too many/);
  await shows(card.getByRole("timer"), /^Shut out for 0:\d\d$/);
  await card.press("Do it", /^Too many/);
  await shows(page.locator("#wire li").first(), /429[^]*five-a-minute, Retry-After: 60$/);
  await card.getByLabel("Operation").selectOption("share");
  await card.press("Do it", "Done. 4 of 5 left.");
});

test("the lock lets one registration in, and without it the app races", async (page, servers) => {
  const card = await openCard(page, servers, "Registration lock");
  await card.press("Register 10", /^1 account made, \d refused by stile/);
  await card.getByLabel("Without stile").check();
  await card.press("Register 10", /^([2-9]|10) accounts made.*That is the race/);
});

test("the page says when the gateway is gone", async (page, servers) => {
  const card = await openCard(page, servers, "Timed counter");
  await page.waitForLoadState("networkidle");
  await servers.stopGateway();
  await card.getByRole("button").click();
  await shows(card.getByRole("status"), /^Nothing answered/);
});

test("the page fits a phone and is legible in light and dark", async (page, servers) => {
  const card = await openCard(page, servers, "Vote");
  await card.press("Tea", /^Counted/);
  await card.press("Tea", /already/);
  await assertLegibleInLightAndDark(page);
  await assertFitsScreen(page);
}, PHONE);
