// A real server and a real Chromium. CORECAST names the binary, and CHROMIUM a browser that isn't
// on the PATH.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = process.env.CORECAST ?? join(ROOT, "build/corecast");
export const RECORDING = join(ROOT, "examples/recording/perf.txt.gz");
export const SPANS = join(ROOT, "examples/recording/spans.jsonl.gz");
export const TOUR_SHOP = join(ROOT, "examples/tour/shop-1-east.corecast");
/** The environment of a server that wants tokens. */
export const TOKENS = { CORECAST_READ_TOKEN: "r".repeat(32), CORECAST_WRITE_TOKEN: "w".repeat(32) };
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

// tests/web/run installs the packages under build/, out of the linters' way.
const require = createRequire(join(ROOT, "build/web-tests/"));

const folders = [];
process.on("exit", () => {
  for (const folder of folders) {
    rmSync(folder, { recursive: true, force: true });
  }
});

/** It goes when the process ends. */
export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), "corecast-web-")));
  return folders.at(-1);
}

export function temporaryFile(name, contents) {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, contents);
  return path;
}

/** Runs corecast, and gives its stdout. */
export function corecast(...words) {
  return execFileSync(BINARY, words, { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

/** Runs a corecast command that prints its URL and then serves. `stop` gives its exit status. */
export async function start(words, env = {}) {
  const child = spawn(BINARY, words, { env: { ...process.env, ...env } });
  const ended = once(child, "close");
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  process.on("exit", () => child.kill());
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
  assert.equal(typeof url, "string", `corecast didn't start: ${log}`);
  return {
    url,
    /** A command's JSON, from this server. Without --from and --to, it covers the last hour. */
    json: (...words) => JSON.parse(corecast(...words, "--server", url, "--json")),
    upload: (file, ...flags) => corecast("upload", file, "--server", url, ...flags),
    /** The answer of a route under /api/v1. */
    async get(route, headers) {
      return (await fetch(new URL(`api/v1/${route}`, url), { headers })).json();
    },
    async stop() {
      child.kill();
      return (await ended)[0];
    },
  };
}

/** The folder, or under tests/e2e/with-clickhouse a database that is named after it. */
function storeFlags(folder) {
  const { CORECAST_TEST_CLICKHOUSE: url, CORECAST_TEST_CLICKHOUSE_CLUSTER: cluster } = process.env;
  if (!url) {
    return ["--data", folder];
  }
  const database = `test_${createHash("sha256").update(folder).digest("hex").slice(0, 16)}`;
  const flags = ["--clickhouse", url, "--clickhouse-database", database];
  return cluster ? [...flags, "--clickhouse-cluster", cluster] : flags;
}

/** It is empty, unless `folder` was another's. A later flag replaces an earlier one. */
export function startServer(flags = [], env = {}, folder = temporaryFolder()) {
  return start(["serve", "--listen", "127.0.0.1:0", ...storeFlags(folder), ...flags], env);
}

/** A server with examples/tour. `range` has the --from and --to that cover all of it. */
export async function startTour() {
  const server = await startServer();
  execFileSync(join(ROOT, "examples/tour/fill"), [BINARY, server.url], { stdio: "pipe" });
  const { services } = await server.get("services");
  const from = Math.floor(Math.min(...services.map((service) => service.from_ms)) / 1000);
  const to = Math.floor(Math.max(...services.map((service) => service.to_ms)) / 1000) + 1;
  return { ...server, services, range: ["--from", `${from}`, "--to", `${to}`] };
}

export function launch() {
  const found = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" });
  const executablePath = process.env.CHROMIUM ?? found().trim();
  return require("playwright-core").chromium.launch({ executablePath });
}

/** `options` are those of Playwright's contexts, such as `colorScheme` and `viewport`. */
export async function newPage(browser, server, options = {}) {
  const viewport = { width: 1280, height: 900 };
  const usual = { baseURL: server.url, viewport, locale: "en-US", timezoneId: "UTC" };
  const page = await browser.newPage({ ...usual, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  return page;
}

/** Waits until the page is drawn, and waits for no answer. */
export async function settled(page) {
  // A view asks only after it is drawn, so one calm frame proves nothing. The test runs at each
  // frame, and mustn't be async: Playwright would take its promise for a yes.
  await page.waitForFunction(
    (calm) => {
      const busy = document.querySelector(".waiting, [aria-busy=true]");
      calm.frames = document.querySelector("main") && !busy ? calm.frames + 1 : 0;
      return calm.frames > 4;
    },
    { frames: 0 },
  );
}

/** Fails if the page scrolls sideways. */
export async function assertFits(page) {
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.equal(width, page.viewportSize().width, page.url());
}

/** Fails on any serious or critical finding of axe-core. */
export async function assertAccessible(page) {
  await settled(page);
  await page.evaluate(require("axe-core").source);
  const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
  const findings = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
  assert.deepEqual(findings, []);
}
