// A service's forecast, against `corecast forecast`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertAccessible, assertFits, settled, spec } from "./spec.mjs";

const ADDRESS = "/?view=forecast&service=reports";

function forecastOf(server, ...flags) {
  return server.json("forecast", "--select", '{service_name="reports"}', ...server.range, ...flags);
}

async function enter(page, label, text) {
  await page.getByLabel(label).fill(text);
  await page.keyboard.press("Enter");
  await settled(page);
}

/** The figures on the page are those of this candidate. */
async function assertShows(page, size) {
  await page.getByRole("heading", { name: `Each endpoint at ${size.cores} core` }).waitFor();
  const { rows, throttled, command } = await page.evaluate(() => ({
    rows: [...document.querySelectorAll("#endpoints tr")].map((row) =>
      [...row.cells].map((cell) => cell.textContent.replaceAll(",", "")),
    ),
    throttled: document.querySelectorAll(".tiles .figure")[3].textContent,
    command: document.querySelector("#change code").textContent,
  }));
  for (const { name, latency, meets_goals } of size.endpoints) {
    const cells = rows.find((row) => row[0] === name);
    const shown = [cells[2], ...cells[3].split(" to ")].map(parseFloat);
    [latency.p99_ms, latency.p99_low_ms, latency.p99_high_ms].forEach((exact, index) => {
      assert.ok(Math.abs(shown[index] / exact - 1) < 0.006, `${cells} for ${exact}`);
    });
    assert.equal(cells.at(-1), meets_goals ? "meets goal" : "misses goal");
  }
  assert.ok(Math.abs(parseFloat(throttled.replace("<", "")) - 100 * size.throttled_share) <= 0.5);
  assert.ok(command.endsWith(`--limits=cpu=${Math.round(1000 * size.cores)}m`), command);
  assert.equal(await page.locator("#change .caution").count(), size.meets_goals ? 0 : 1);
}

spec("the slider shows only sizes that were forecast, and asks nothing", async (test) => {
  const { page, server, open } = test;
  const { candidates, recommendation, summary } = forecastOf(server);
  const advised = candidates[recommendation.candidate];
  await open(ADDRESS);
  assert.equal(await page.locator("h1").textContent(), summary.headline);
  await assertShows(page, advised);
  await assertAccessible(page);

  const asked = [];
  page.on("request", (request) => request.url().includes("/api/") && asked.push(request.url()));
  const slider = page.getByRole("slider", { name: "Size" });
  const box = await slider.boundingBox();
  await page.mouse.move(box.x + box.width - 5, box.y + box.height / 2);
  await page.mouse.down();
  await page.mouse.move(box.x, box.y + box.height / 2, { steps: 8 });
  await page.mouse.up();
  await assertShows(page, candidates.at(-1));
  await page.goBack();
  await assertShows(page, advised);

  await slider.press("End");
  for (const size of candidates) {
    await assertShows(page, size);
    await slider.press("ArrowLeft");
  }
  await page.locator("#latency figure .dot").nth(3).click({ force: true });
  await assertShows(page, candidates[3]);
  assert.deepEqual(asked, []);
});

spec("a cliff is shown at its own size only", async ({ page, open }) => {
  const cliff = "A restart at this size changes <b>G1 to Serial GC.";
  // No service of the tour has a collector that changes.
  await page.route(/forecast\?.*format=parts/, async (route) => {
    const response = await route.fetch();
    const json = await response.json();
    assert.ok(json.parts.by_size.every((size) => size.cliff === null));
    json.parts.by_size.at(-1).cliff = cliff;
    await route.fulfill({ response, json });
  });
  await open(ADDRESS);
  const slider = page.getByRole("slider", { name: "Size" });
  await slider.press("Home");
  await page.getByText(cliff).waitFor();
  await slider.press("End");
  await page.getByText(cliff).waitFor({ state: "detached" });
});

spec("a typed size shows no figure until it is forecast", async ({ page, server, open, allow }) => {
  await open(ADDRESS);
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route(/forecast\?.*cores=/, (route) => released.then(() => route.continue()));
  await page.getByLabel("Cores per replica").fill("1,23");
  await page.keyboard.press("Enter");
  await page.getByText("Forecasting 1.23 cores").waitFor();
  assert.equal(await page.locator(".tiles, #endpoints, #change, .cursor").count(), 0);
  release();
  await assertShows(page, forecastOf(server, "--cores", "1.23").candidates[0]);

  allow(/400/);
  await enter(page, "Cores per replica", "<b>few");
  assert.match(await page.getByRole("alert").innerText(), /<b>few/);
  assert.equal(await page.locator(".tiles").count(), 0);
});

spec("each control is in the URL, and gives the command's answer", async (test) => {
  const { page, server, open } = test;
  await open(ADDRESS);
  const name = await page.locator("#endpoints tr:nth-child(2) td").first().textContent();
  await page.getByRole("button", { name: "Add a goal" }).click();
  const second = page.getByRole("group", { name: "Goal 2" });
  await second.getByRole("combobox").nth(0).selectOption("p95");
  await second.getByRole("combobox").nth(1).selectOption(name);
  await second.getByLabel("under").fill("2s");
  await page.getByLabel("Traffic").fill("1.5");
  await page.getByLabel("Replicas").fill("2");
  await page.getByLabel("Core-hour price").fill("0.04");
  await page.getByLabel("Limit kind").focus();
  await page.getByLabel("Limit kind").selectOption("cpuset");
  await page.getByLabel("Resize").selectOption("true");
  await page.getByLabel("Cut into windows").selectOption("1");
  await page.getByLabel("Combine them").selectOption("median");
  await open(page.url());

  const { summary, recorded } = forecastOf(
    server,
    ...["--goal", "p99<+10%", "--goal", `${name}:p95<2s`, "--traffic", "1.5", "--replicas", "2"],
    ...["--price", "0.04", "--limit-kind", "cpuset", "--restart"],
    ...["--window", "1", "--aggregate", "median"],
  );
  const facts = await page.locator("h1, .facts dd").allTextContents();
  for (const key of ["headline", "scenario", "goals", "saving"]) {
    assert.ok(facts.includes(summary[key]), `${summary[key]} in ${facts}`);
  }
  const figures = page.locator("#concurrency figure");
  assert.equal(await figures.count(), recorded.endpoints.length + 1);
  const idle = parseFloat(await figures.locator(".value").first().textContent());
  assert.ok(Math.abs(idle - 100 * recorded.concurrency[0].share) <= 0.5);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download the report" }).click(),
  ]);
  assert.ok(readFileSync(await download.path(), "utf8").includes(`<h1>${summary.headline}</h1>`));
});

spec(
  "a click on a burst shows its stacks, and a command can be copied",
  async ({ page, server, open }) => {
    const { recorded, recommendation } = forecastOf(server);
    await open(ADDRESS);
    await page.locator("#change").getByRole("button", { name: "Copy" }).first().click();
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    assert.equal(copied.trim(), recommendation.changes.kubernetes.apply);

    await page
      .locator(".bursts i")
      .nth(1)
      .click({ force: true, position: { x: 1, y: 2 } });
    await page.getByText("Burst 2 of").waitFor();
    await open(page.url());
    const from = new URL(page.url()).searchParams.get("burst");
    const length = Number(/these (\d+) ms/.exec(await page.locator(".burst h3").innerText())[1]);
    const to = new Date(Date.parse(from) + length).toISOString();
    const select = recorded.usage_source.select;
    const top = server.json("top", "--select", select, "--from", from, "--to", to);
    await page.locator(".burst").getByText(`Total samples: ${top.total} `).waitFor();
    // The samples of that time must show the burst too, or the chart's place led elsewhere.
    const cores = (1000 * top.sampled_seconds) / length;
    assert.ok(cores > recorded.mean_cores, `${cores} cores`);
    await page.locator(".burst canvas").waitFor();
    await assertAccessible(page);
    await assertFits(page);
  },
  { permissions: ["clipboard-read"], viewport: { width: 400, height: 800 }, colorScheme: "dark" },
);
