// The fleet, against `corecast fleet`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  assertAccessible,
  assertFits,
  corecast,
  RECORDING,
  settled,
  spec,
  startServer,
} from "./spec.mjs";

const FORECASTS = /api\/v1\/fleet\?/;
const numbersIn = (text) => text.match(/\d+(\.\d+)?/g).map(Number);
const rowOf = (page, name) => page.locator("tbody", { has: page.getByRole("link", { name }) });

function assertNear(shown, exact) {
  assert.ok(Math.abs(shown - exact) <= 0.0051 * Math.max(exact, 1), `${shown} for ${exact}`);
}

spec("it ranks the services as the command does, and leads to their forecasts", async (test) => {
  const { page, server, open } = test;
  const question = ["--goal", "p99<+50%", "--price", "0.04"];
  const { services } = server.json("fleet", ...server.range, ...question);
  await open(`/?${new URLSearchParams({ goal: "p99<+50%", price: "0.04" })}`);
  const names = await page.locator("tbody a").allTextContents();
  assert.deepEqual(
    names,
    services.map(({ name }) => name),
  );

  const advised = services.filter((service) => service.recommendation !== null);
  assert.ok(advised.length > 0);
  for (const { name, recommendation: advice, latency_cost: cost, ...service } of advised) {
    const cell = (label) => rowOf(page, name).locator(`[data-label="${label}"]`).innerText();
    const shown = async (label) => numbersIn(await cell(label));
    assert.deepEqual(await shown("Has today"), [service.cores]);
    assert.deepEqual(await shown("Advised"), [advice.limit_cores, advice.request_cores]);
    assertNear((await shown("Uses"))[0], service.mean_cores);
    assertNear((await shown("p99 latency"))[1], cost.p99_ms);
    if (advice.saved_cores !== 0) {
      assertNear((await shown("Saving"))[0], Math.abs(advice.saved_cores));
      assertNear((await shown("Saving"))[1], Math.abs(advice.saved_per_month));
    }
    assert.match(await cell("Confidence"), new RegExp(service.confidence.level, "i"));
  }

  const [first] = advised;
  await rowOf(page, first.name).getByRole("button", { name: "Why?" }).click();
  await page.locator(".notes").getByText(first.confidence.reasons[0]).waitFor();
  await assertAccessible(page);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download as CSV" }).click(),
  ]);
  const csv = corecast("fleet", "--server", server.url, ...server.range, ...question, "--csv");
  assert.equal(readFileSync(await download.path(), "utf8"), csv);

  await page.locator(".totals").getByRole("link", { name: first.name }).click();
  await page.getByText(`a limit of ${first.recommendation.limit_cores} core`).first().waitFor();
});

spec("usage comes first, then one forecast at a time, with unsure savings apart", async (test) => {
  const { page, server } = test;
  const held = [];
  let arrive;
  await page.route(FORECASTS, (route) => {
    held.push(route);
    arrive?.();
  });
  await page.goto("/");
  const count = server.services.length;
  const saved = [];
  for (let done = 0; done < count; done++) {
    await page.getByRole("heading", { name: `service ${done + 1} of ${count}` }).waitFor();
    if (held.length === done) {
      await new Promise((resolve) => {
        arrive = resolve;
      });
    }
    assert.equal(held.length, done + 1);
    assert.equal(await page.locator(".sparkline").count(), count);
    assert.equal(await page.getByText("Waiting for its forecast").count(), count - done);

    // Seconds of recording never earn more than low confidence, so the first row is given it.
    const json = await (await held[done].fetch()).json();
    const [row] = json.services;
    if (done === 0) {
      row.confidence.level = "medium";
    }
    saved.push(Math.max(row.recommendation?.saved_cores ?? 0, 0));
    await held[done].fulfill({ json });
  }
  await page.getByRole("heading", { name: `1 of ${count} services could give up` }).waitFor();
  const [sure, unsure] = await page.locator(".tiles .figure").allTextContents();
  assertNear(parseFloat(sure), saved[0]);
  assertNear(
    parseFloat(unsure),
    saved.slice(1).reduce((sum, cores) => sum + cores),
  );
});

spec("a bad goal is explained in place, and usage stays", async ({ page, open, allow }) => {
  allow(/400/);
  await open("/?goal=p99%3Csoon");
  assert.match(await page.getByRole("alert").innerText(), /neither a time nor/);
  assert.equal(await page.getByLabel("under").inputValue(), "soon");
  assert.ok((await page.locator(".sparkline").count()) > 0);
  await page.getByLabel("under").fill("20%");
  await page.keyboard.press("Enter");
  await page.getByText("Start with").waitFor();
  assert.equal(new URL(page.url()).searchParams.get("goal"), "p99<+20%");
});

spec(
  "an empty server says how to send a profile, and shows it when it comes",
  async ({ page, open, own }) => {
    const server = own(await startServer());
    await page.clock.install();
    await open(server.url);
    await page.getByRole("heading", { name: "Send your first profile" }).waitFor();
    const origin = new URL(server.url).origin;
    await page.getByText(`corecast upload FILE --server '${origin}'`).waitFor();
    await assertAccessible(page);

    const name = `<img src=x> "a"`;
    server.upload(RECORDING, "--service", name);
    await page.clock.fastForward(5000);
    await rowOf(page, name).getByText("No advice. No spans").waitFor();
    await page.getByRole("link", { name }).click();
    await page.getByRole("heading", { name: `No size is advised for ${name}` }).waitFor();
    await settled(page);
    assert.equal(await page.locator("main img, #change, .tiles").count(), 0);
    await assertFits(page);
  },
  { viewport: { width: 400, height: 800 }, colorScheme: "dark" },
);
