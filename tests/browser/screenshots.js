// Retakes the pictures in docs/images, in about a minute: `npm run screenshots`.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launch, shows } from "./browser.js";
import { DEMO_FILE, ROOT, Servers } from "./servers.js";

const TRAFFIC_SECONDS = 62;
const BUSY_FILE = `
listen: 127.0.0.1:8080
upstream: http://127.0.0.1:3000
admin: {listen: 127.0.0.1:8081, token: a-token-for-a-picture}
keys:
  phone: {param: phone_number, as: phone, region: CN}
  email: {param: email, as: email}
  user: {param: user_id}
rules:
  sms-per-phone: {path: /sms/send, methods: POST, key: phone, quota: 3 per 24h, charge: success}
  sms-countries: {path: /sms/send, methods: POST, deny: true, unless: {phone: [CN, SG]}}
  one-account-per-email: {path: /signup, methods: POST, key: email, once: forever, success: {status: 201}}
  likes-per-user: {path: /operation, methods: POST, key: user, rate: 5 per second}
  stricter-likes: {path: /operation, methods: POST, key: user, rate: 2 per second, mode: shadow}
`;

async function playDemo(page, servers) {
  await page.goto(servers.url);
  const press = async (card, name, verdict) => {
    await page.locator(card).getByRole("button", { name }).click();
    await shows(page.locator(`${card} output`), verdict);
  };
  await press("#sms", "Send code", /^Sent/);
  await page.locator("[name=verify_code]").fill(/\d{6}/.exec(await page.locator(".phone li").innerText())[0]);
  for (const choice of ["Tea", "Coffee", "Tea", "Cocoa", "Tea"]) {
    await page.locator("#next-voter").click();
    await press("#vote", choice, /^Counted/);
  }
  await press("#vote", "Coffee", /already/);
  await press("#signup", "Fire", /made/);
  await press("#lock", "Register", /made/);
  for (const verdict of [/4 of/, /3 of/, /2 of/, /1 of/, /0 of/, /Too/]) await press("#counter", "Do it", verdict);
  await sleep(9000);
}

async function playDashboard(page, servers) {
  await page.goto(`${servers.adminUrl}/#token=${servers.token}`);
  let serial = 10000;
  for (let second = 0; second < TRAFFIC_SECONDS; ++second) {
    const usual = (count) => Math.round(count * (0.6 + 0.2 * Math.sin(second / 4) + 0.4 * Math.random()));
    const burst = (count, from, to) => (second >= from && second < to ? usual(count) : 0);
    const send = (count, path, fields) => Array.from({ length: count }, (_, n) => servers.post(path, fields(n)));
    await Promise.all([
      sleep(1000),
      ...send(usual(8), "/sms/send", () => ({ phone_number: `139001${++serial}` })),
      ...send(burst(14, 30, 48), "/sms/send", (n) => ({ phone_number: n % 3 ? "13800138000" : "13700137042" })),
      ...send(burst(5, 10, 18), "/sms/send", () => ({ phone_number: "+12025550143" })),
      ...send(usual(5), "/signup", () => ({ email: `user${++serial}@example.com`, password: "secret" })),
      ...send(burst(4, 48, TRAFFIC_SECONDS), "/signup", () => ({ email: "ada@example.com", password: "secret" })),
      ...send(usual(14), "/operation", (n) => ({ user_id: `member-${1001 + (n % 4)}` })),
    ]);
  }
  await page.locator("#lookup-value").fill("138 0013 8000");
  await page.keyboard.press("Enter");
  await shows(page.locator("#lookup-note"), /^Found/);
}

const browser = await launch();
for (const [name, yaml, play] of [["demo", DEMO_FILE, playDemo], ["dashboard", BUSY_FILE, playDashboard]]) {
  const servers = new Servers();
  try {
    await servers.start(yaml);
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    await play(page, servers);
    await page.locator("h1").click(); // Leaves nothing focused or hovered.
    await page.screenshot({ path: join(ROOT, `docs/images/${name}.png`), fullPage: true });
    await page.close();
  } finally {
    await servers.stop();
  }
}
await browser.close();
