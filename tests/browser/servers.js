// The demo app and a real gateway in front of it, on free loopback ports.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const DEMO_FILE = readFileSync(join(ROOT, "conf/stile.yaml"), "utf8");
const STILE = resolve(process.env.STILE ?? join(ROOT, "build/stile"));

async function freePorts(count) {
  const holders = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(holders.map((holder) => once(holder, "listening")));
  const ports = holders.map((holder) => holder.address().port);
  await Promise.all(holders.map((holder) => once(holder.close(), "close")));
  return ports;
}

/** Starts a server, waits until `url` answers with success, and returns a function that stops it. */
async function start(command, args, url) {
  const child = spawn(command, args, { stdio: ["ignore", "ignore", "pipe"] });
  const exit = once(child, "exit");
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const deadline = Date.now() + 60_000;
  while (!(await fetch(url).then((reply) => reply.ok, () => false))) {
    if (child.exitCode !== null || Date.now() > deadline) {
      child.kill("SIGKILL");
      throw new Error(`${command} did not start:\n${log}`);
    }
    await sleep(50);
  }
  return async () => {
    child.kill();
    const [status] = await exit;
    if (status) throw new Error(`${command} exited with ${status}:\n${log}`);
  };
}

export class Servers {
  #folder = mkdtempSync(join(tmpdir(), "stile-browser-"));
  #file = join(this.#folder, "stile.yaml");

  /** `yaml` uses the demo's ports, which are replaced with free ones. */
  async start(yaml) {
    const [gateway, admin, app] = await freePorts(3);
    this.ports = { 8080: gateway, 8081: admin, 3000: app };
    [this.url, this.adminUrl, this.appUrl] = [gateway, admin, app].map((port) => `http://127.0.0.1:${port}`);
    this.write(yaml);
    this.stopApp = await start("python3", [join(ROOT, "demo/app.py"), "--port", app], this.appUrl);
    await this.startGateway();
  }

  write(yaml) {
    this.token = /^admin:.*token: ([^}]+)/m.exec(yaml)?.[1];
    const moved = yaml.replace(/(?<=127\.0\.0\.1:)(8080|8081|3000)\b/g, (port) => this.ports[port]);
    writeFileSync(this.#file, `workers: 1\n${moved}`);
  }

  async startGateway() {
    this.stopGateway = await start(STILE, ["run", "-c", this.#file], `${this.adminUrl}/readyz`);
  }

  async reload(yaml) {
    const headers = { Authorization: `Bearer ${this.token}` };
    this.write(yaml);
    const reply = await fetch(`${this.adminUrl}/api/reload`, { method: "POST", headers });
    if (!reply.ok) throw new Error(await reply.text());
  }

  /** Sends a form through the gateway, and returns the reply's status. */
  async post(path, fields = {}) {
    const reply = await fetch(this.url + path, { method: "POST", body: new URLSearchParams(fields) });
    await reply.arrayBuffer();
    return reply.status;
  }

  async stop() {
    try {
      await Promise.all([this.stopGateway?.(), this.stopApp?.()]);
    } finally {
      rmSync(this.#folder, { recursive: true, force: true });
    }
  }
}
