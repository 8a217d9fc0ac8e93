// Explore's charts over time, against the command line and the API.
import assert from "node:assert/strict";
import {
  assertAccessible,
  corecast,
  RECORDING,
  settled,
  spec,
  start,
  startServer,
  TOUR_SHOP,
  temporaryFile,
} from "./spec.mjs";

const SHOP = '{service_name="shop"}';
const SIZES = { ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1 };
const iso = (time) => new Date(time).toISOString();
const clock = (time) => iso(time).slice(11, 19);
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Whole seconds, from 2 s into the shop's recordings. */
function rangeIn(server, seconds) {
  const { from_ms } = server.services.find(({ name }) => name === "shop");
  const from = 1000 * Math.ceil(from_ms / 1000 + 2);
  return { from, to: from + 1000 * seconds };
}

function address(chart, { from, to }, more = {}) {
  const place = { view: "explore", service: "shop", chart, span: `${to - from}ms`, to: iso(to) };
  return `/?${new URLSearchParams({ ...place, ...more })}`;
}

function picked(page) {
  const place = new URL(page.url()).searchParams;
  const [, count, unit] = /(\d+)(\D+)/.exec(place.get("span"));
  const to = Date.parse(place.get("to"));
  return { from: to - count * { ms: 1, s: 1e3, m: 6e4, h: 36e5 }[unit], to };
}

function ask(server, command, { from, to }, ...more) {
  const selection = ["--select", SHOP, "--type", "cpu", "--from", iso(from), "--to", iso(to)];
  return server.json(command, ...selection, ...more);
}

function get(server, route, { from, to }, more) {
  const query = new URLSearchParams({ select: SHOP, from: iso(from), to: iso(to), ...more });
  return server.get(`${route}?${query}`);
}

/** A figure has three digits. Times are compared in seconds. */
function assertShows(text, expected) {
  const [, number, unit] = /^([\d,.e-]+) ?([a-z]*)/.exec(text);
  const shown = Number(number.replaceAll(",", "")) * (SIZES[unit] ?? 1);
  assert.ok(Math.abs(shown - expected) <= 0.0051 * expected, `${text} is not ${expected}`);
}

/** Points are fractions of the plot's width and height. */
function chartOf(page) {
  const plot = page.locator(".panel .chart-pointer");
  async function moveTo(x, y = 0.5) {
    await plot.scrollIntoViewIfNeeded();
    const box = await plot.boundingBox();
    await page.mouse.move(box.x + x * box.width, box.y + y * box.height);
  }
  return {
    plot,
    async valuesAt(x, y) {
      await moveTo(x, y);
      await settled(page);
      return plot.locator(".chart-values b").allTextContents();
    },
    async drag(from, to) {
      await moveTo(...from);
      await page.mouse.down();
      await moveTo(...to);
      await page.mouse.up();
      await settled(page);
    },
    async press(...keys) {
      for (const key of keys) {
        await plot.press(key);
      }
      await settled(page);
    },
  };
}

spec("usage of a short range is its samples', and a drag picks a part", async (given) => {
  const { page, open, server } = given;
  const range = rangeIn(server, 20);
  const { from } = range;
  const chart = chartOf(page);
  await open(address("", range));
  const { total } = ask(server, "top", { from: from + 4000, to: from + 5000 });
  assert.ok(total > 0);
  assertShows((await chart.valuesAt(4.5 / 20))[0], total / 1e9);
  await assertAccessible(page);

  await chart.drag([8.5 / 20], [3.5 / 20]);
  assert.deepEqual(picked(page), { from: from + 3000, to: from + 9000 });
  await chart.press("Home", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Enter");
  assert.deepEqual(picked(page), { from: from + 3100, to: from + 3400 });
  assert.ok(await chart.plot.evaluate((element) => element === document.activeElement));
  await page.getByRole("button", { name: "Zoom out" }).click();
  assert.deepEqual(picked(page), { from: from + 2800, to: from + 3700 });
  await page.goBack();
  assert.deepEqual(picked(page), { from: from + 3100, to: from + 3400 });
});

spec("perf's samples of a clock are shown as cores", async ({ page, open, own }) => {
  const view = own(await start(["view", RECORDING]));
  const [{ from_ms }] = (await view.get("services")).services;
  const from = 1000 * Math.ceil(from_ms / 1000);
  await open(view.url + address("", { from, to: from + 20_000 }, { service: "perf.txt.gz" }));
  await page.getByText("Cores in use").first().waitFor();
  const second = ["--from", iso(from + 9000), "--to", iso(from + 10_000)];
  const { sampled_seconds } = JSON.parse(corecast("top", RECORDING, ...second, "--json"));
  assertShows((await chartOf(page).valuesAt(9.5 / 20))[0], sampled_seconds);
});

spec("usage of a long range is the API's, in any theme and width", async (given) => {
  const { page, open, server } = given;
  const { to } = rangeIn(server, 600);
  const range = { from: to - 1_200_000, to };
  await open(address("", range));
  const usage = await get(server, "usage", range);
  const index = usage.groups[0].values.findIndex((value) => value > 0);
  const middle = usage.times_ms[index] + 500 * usage.step_seconds;
  const [shown] = await chartOf(page).valuesAt((middle - range.from) / 1_200_000);
  assertShows(shown, usage.groups[0].values[index]);

  const canvas = page.locator(".panel canvas");
  const picture = () => canvas.evaluate((element) => element.toDataURL());
  const light = await picture();
  await page.emulateMedia({ colorScheme: "dark" });
  await settled(page);
  assert.notEqual(await picture(), light);
  await page.setViewportSize({ width: 400, height: 800 });
  await page.waitForFunction(() => document.querySelector(".panel canvas").width < 400);
});

spec("history is the command's, by share and by amount", async ({ page, open, server }) => {
  const range = rangeIn(server, 20);
  const chart = chartOf(page);
  const { functions, times_ms } = ask(server, "history", range);
  const middle = (times_ms[1] + 5000 - range.from) / 20_000;
  await open(address("history", range));
  const names = () => page.locator(".panel .chart-key li").allTextContents();
  assert.deepEqual(
    await names(),
    functions.map(({ name }) => name),
  );
  const shares = await chart.valuesAt(middle);
  for (const [index, { self }] of functions.entries()) {
    assertShows(shares[index], 100 * self.shares[1]);
  }
  await assertAccessible(page);

  const [{ name, total }] = functions;
  await open(address("history", range, { function: name }));
  await page.getByRole("button", { name: "Amount" }).click();
  assert.deepEqual(await names(), [name]);
  assertShows((await chart.valuesAt(middle))[0], total.rates[1] / 1e9);
});

spec("a heatmap's cell is its time's total, and a drag runs down the columns", async (given) => {
  const { page, open, server } = given;
  const range = rangeIn(server, 20);
  const chart = chartOf(page);
  const at = (second, row) => [(second + 0.5) / 20, (row + 0.5) / 50];
  await open(address("heatmap", range));
  const cells = (await get(server, "heatmap", range)).cells.flat();
  const index = cells.indexOf(Math.max(...cells));
  const from = range.from + 20 * index;
  const [shown] = await chart.valuesAt(...at(Math.floor(index / 50), index % 50));
  assertShows(shown, ask(server, "top", { from, to: from + 20 }).total / 1e9);
  await assertAccessible(page);

  await chart.drag(at(2, 40), at(3, 9));
  assert.deepEqual(picked(page), { from: range.from + 2800, to: range.from + 3200 });
  await page.getByText("marked in amber").waitFor();
});

spec("a month is shown at its peak, and says so", async ({ page, open, server }) => {
  const { to } = rangeIn(server, 86_400);
  const month = { from: to - 30 * 864e5, to };
  await open(address("heatmap", month));
  await page.getByText("this is 5 min near its peak").waitFor();

  const one = { select: 'instance="shop-2-west"' };
  const answer = page.waitForResponse(/api\/v1\/timeline/);
  await open(address("timeline", month, one));
  const { from_ms } = await (await answer).json();
  await page.getByText(new RegExp(`this is 2 s near its peak: .*${clock(from_ms)}`)).waitFor();
  const all = rangeIn(server, 60);
  const map = await get(server, "heatmap", all, { select: `{${one.select}}`, rows: 10 });
  const tenths = map.cells.flat();
  const sums = tenths.map((_, index) => sum(tenths.slice(index, index + 20)));
  assert.equal(sums[(from_ms - all.from) / 100], Math.max(...sums));
});

spec("the timeline has one instance's threads and spans", async ({ page, open, own, ...tour }) => {
  const range = rangeIn(tour.server, 1);
  const chart = chartOf(page);
  const server = own(await startServer());
  for (const label of ["instance=one", "instance=two"]) {
    server.upload(TOUR_SHOP, "--service", "shop", "--label", label);
  }
  await open(new URL(address("timeline", range), server.url).href);
  await page.getByLabel("Threads of").selectOption({ index: 1 });
  await settled(page);
  const [instance] = (await page.getByLabel("Threads of").inputValue()).split(" ");
  const select = `{instance="${instance}"}`;
  const { threads, spans } = await get(server, "timeline", range, { select });
  const counts = new RegExp(`\\b${spans.length} spans and (\\d+ of )?${threads.length} threads`);
  await page.getByText(counts).waitFor();
  await assertAccessible(page);

  const [label, ...spells] = await chart.valuesAt(0.5, 0.999);
  const thread = threads.find(({ tid }) => label === `thread ${tid}`);
  for (const [index, { start_ms, end_ms }] of [thread.running, thread.waiting].entries()) {
    assertShows(spells[index].split(", ")[1], (sum(end_ms) - sum(start_ms)) / 1000);
  }

  // The first span is in the first lane, and may have begun before the range.
  const [{ start_ms, end_ms }] = spans;
  const point = [(Math.max(start_ms, 0) + 0.5) / 1000, 0.001];
  await chart.drag(point, point);
  assert.deepEqual(picked(page), {
    from: range.from + Math.floor(start_ms),
    to: range.from + Math.ceil(end_ms),
  });
});

spec("a timeline that the server finds too large gets shorter", async (given) => {
  const { page, open, server, allow } = given;
  allow(/413/);
  await page.route(/api\/v1\/timeline/, (route) => route.fulfill({ status: 413 }), { times: 1 });
  await open(address("timeline", rangeIn(server, 2)));
  await page.getByText("this is 200 ms").waitFor();
});

spec("profiles without times say so, and odd names stay text", async ({ page, open, own }) => {
  const server = own(await startServer());
  const name = "<img/src=x>.(*T)[a+]";
  const file = temporaryFile("stacks.folded", `main;${name} 30\nmain;${name}.more 10\n`);
  const from = Date.UTC(2025, 0);
  const times = ["--time", iso(from), "--duration", "10s"];
  server.upload(file, "--service", "shop", ...times);
  const show = (chart) =>
    open(new URL(address(chart, { from, to: from + 10_000 }, { function: name }), server.url).href);
  for (const chart of ["heatmap", "timeline"]) {
    await show(chart);
    await page.getByText("don't say when each sample was taken").waitFor();
  }
  await show("");
  assert.deepEqual(await chartOf(page).valuesAt(0.5), ["4"]);
  await show("history");
  assert.deepEqual(await page.locator(".panel .chart-key li").allTextContents(), [name]);
  assert.deepEqual(await chartOf(page).valuesAt(0.5), ["75%"]);
});
