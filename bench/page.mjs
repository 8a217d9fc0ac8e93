// See bench/page, which installs what this needs.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { corecast, launch, newPage, ROOT, start, temporaryFolder } from "../tests/web/harness.mjs";

const NODES = 100_000;
const FUNCTIONS = 5_000;
const ROUNDS = 7;
const FRAME_MS = 1000 / 60;
const BUNDLE_KB = 150;
const SPEEDSCOPE = join(ROOT, "build/node/node_modules/speedscope/dist/release");

/** A seeded random tree, in which every node has samples of its own. */
function foldedText() {
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const stacks = ["main"];
  const known = new Set(stacks);
  // The graph adds its own root.
  while (stacks.length < NODES - 1) {
    const name = below(FUNCTIONS);
    const stack = `${stacks[below(stacks.length)]};module${name % 50}.function${name}`;
    if (!known.has(stack)) {
      known.add(stack);
      stacks.push(stack);
    }
  }
  return stacks
    .sort()
    .map((stack) => `${stack} ${1 + below(20)}\n`)
    .join("");
}

/** Serves speedscope's own files, and the profiles. */
async function startSpeedscope(folder) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
  const server = createServer(async (request, reply) => {
    const name = request.url.split("/").at(-1);
    const path = join(name.startsWith("large.") ? folder : SPEEDSCOPE, name);
    const body = await readFile(path).catch(() => null);
    reply.writeHead(body ? 200 : 404, { "Content-Type": types[extname(name)] ?? "text/plain" });
    reply.end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}` };
}

/** Runs in the page. Both viewers write a graph's names on a 2D canvas. */
function watchLabels() {
  const usual = CanvasRenderingContext2D.prototype.fillText;
  window.labels = 0;
  window.appeared = new Promise((resolve) => {
    CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
      window.labels++;
      if (text.startsWith("main")) {
        resolve(performance.now());
      }
      return usual.call(this, text, ...place);
    };
  });
}

/** Runs in the page. Clicks at a frame's start, and times it to the end of the frame that shows it. */
async function timeZoom([across, row]) {
  const canvas = document.querySelector(".flame-rows canvas");
  const { left, top, width } = canvas.getBoundingClientRect();
  const place = { clientX: left + across * width, clientY: top + row * 20 + 10, bubbles: true };
  const before = { labels: window.labels, address: location.href };
  await new Promise(requestAnimationFrame);
  const began = performance.now();
  canvas.dispatchEvent(new MouseEvent("click", place));
  await null;
  while (window.labels === before.labels) {
    if (performance.now() - began > 1000 && location.href === before.address) {
      return null; // no other block is there
    }
    await new Promise(requestAnimationFrame);
  }
  // A message is handled once the frame's style, layout and paint are done.
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  const time = performance.now() - began;
  // The address follows the picture, and belongs to a zoom's CPU time.
  while (location.href === before.address) {
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  return time;
}

/** Each has its length, and the CPU time of the page's main thread, which a busy machine spares. */
async function timeZooms(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  async function cpuTime() {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
  }
  const zooms = [];
  await page.locator(".flame-rows").scrollIntoViewIfNeeded();
  for (let step = 0; step < 40; step++) {
    await page.waitForTimeout(100);
    const before = await cpuTime();
    // In, and then out to the whole graph, which is the most to draw.
    const time = await page.evaluate(timeZoom, step % 2 ? [0.5, 0] : [step / 41, 2 + (step % 3)]);
    if (time !== null) {
      zooms.push({ time, cpu: (await cpuTime()) - before });
    }
  }
  assert.ok(zooms.length >= 20, "the clicks didn't zoom");
  return zooms;
}

const quantile = (values, share) =>
  [...values].sort((a, b) => a - b)[Math.ceil(share * values.length) - 1];

const folder = temporaryFolder();
const folded = join(folder, "large.folded");
await writeFile(folded, foldedText());
corecast("convert", folded, "-o", join(folder, "large.speedscope.json"));
const [browser, speedscope] = await Promise.all([launch(), startSpeedscope(folder)]);

/** Milliseconds from the navigation, with an empty cache, to the first name of the graph. */
async function timeLoad(server, address, then) {
  const page = await newPage(browser, server);
  await page.addInitScript(watchLabels);
  await page.goto(address, { waitUntil: "commit" });
  await page.waitForFunction(() => window.appeared);
  const time = await page.evaluate(() => window.appeared);
  await then?.(page);
  await page.close();
  return time;
}

const times = { page: [], command: [], folded: [], "speedscope.json": [] };
let zooms = [];
let bundle = 0;
for (let round = 0; round < ROUNDS; round++) {
  const began = performance.now();
  const view = await start(["view", folded]);
  const reading = performance.now() - began;
  const isLast = round === ROUNDS - 1;
  const time = await timeLoad(view, "/", async (page) => {
    zooms = isLast ? await timeZooms(page) : [];
  });
  times.page.push(time);
  times.command.push(reading + time);
  if (isLast) {
    const get = (path) => fetch(`${view.url}/${path}`);
    assert.equal((await (await get("api/v1/flame")).json()).callees.depth.length, NODES);
    for (const name of ["", "app.js", "app.css"]) {
      bundle += gzipSync(await (await get(name)).arrayBuffer()).length / 1000;
    }
  }
  await view.stop();
  for (const ending of ["folded", "speedscope.json"]) {
    times[ending].push(await timeLoad(speedscope, `/index.html#profileURL=large.${ending}`));
  }
}
console.log(`Chromium ${browser.version()}, medians of ${ROUNDS} loads and ${zooms.length} zooms`);
await browser.close();

const median = (values) => quantile(values, 0.5);
const peer = Math.min(median(times.folded), median(times["speedscope.json"]));
const zoomTimes = zooms.map(({ time }) => time);
const zoomCpus = zooms.map(({ cpu }) => cpu);
const rows = [
  ["speedscope, from folded stacks", median(times.folded), "ms"],
  ["speedscope, from its own format", median(times["speedscope.json"]), "ms"],
  ["the page", median(times.page), "ms", peer],
  ["the page, with `corecast view` reading the file", median(times.command), "ms", peer],
  ["a zoom", median(zoomTimes), "ms", FRAME_MS],
  ["a zoom, at the 90th percentile", quantile(zoomTimes, 0.9), "ms", FRAME_MS],
  ["a zoom's CPU time", median(zoomCpus), "ms"],
  ["a zoom's CPU time, at the 90th percentile", quantile(zoomCpus, 0.9), "ms"],
  ["the bundle, gzipped", bundle, "kB", BUNDLE_KB],
];
for (const [name, value, unit, limit] of rows) {
  const verdict = limit && `<= ${limit.toFixed(1).padEnd(6)} ${value <= limit ? "met" : "MISSED"}`;
  console.log(`${`${name}, ${unit}`.padEnd(56)}${value.toFixed(2).padStart(9)}  ${verdict ?? ""}`);
}
process.exitCode = rows.some(([, value, , limit]) => value > limit) ? 1 : 0;
