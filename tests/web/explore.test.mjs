// Explore's fields, filters and flame graph, against the command line's figures.
import assert from "node:assert/strict";
import { numberIn, SHOP, viewOf } from "./profiles.mjs";
import {
  assertAccessible,
  assertFits,
  corecast,
  REFUSED,
  settled,
  spec,
  startServer,
  temporaryFile,
} from "./spec.mjs";

/** The list shows the largest functions, so their selves tell whether any is missing. */
async function assertLists(view, top) {
  const rows = await view.rows();
  const byName = new Map(top.functions.map(({ name, self, total }) => [name, [self, total]]));
  assert.equal(rows.length, Math.min(top.functions.length, 50));
  rows.forEach(([name, self, total], rank) => {
    assert.deepEqual([numberIn(self), numberIn(total)], byName.get(name), name);
    assert.equal(numberIn(self), top.functions[rank].self);
  });
  const [summary] = await view.texts(".finding");
  assert.equal(numberIn(summary.split(": ")[1]), top.total);
}

spec("each field and filter gives what its flag gives", async ({ page, server, open }) => {
  const view = viewOf(page);
  const flags = [...server.range, "--select", '{service_name="shop"}', "--type", "samples"];
  let before;
  const check = async (...more) => {
    flags.push(...more);
    const top = server.json("top", ...flags);
    await assertLists(view, top);
    assert.notDeepEqual(top.functions, before, `${more} must make a difference`);
    before = top.functions;
  };
  const filter = async (kind, label, text) => {
    await view.choose("Filter", kind);
    await view.enter(label, text);
  };
  await open(SHOP);
  await view.choose("Profile type", "Samples");
  await check();
  await view.choose("Weight", "50");
  await check("--weight", "50");
  await view.back();
  flags.splice(-2);
  await check();
  await view.choose("Zone", "east");
  await check("--where", "zone=east");
  await filter("Label: instance", "Value", "shop-2-east");
  await view.choose("Version", "2");
  await check("--where", "instance=shop-2-east");

  const saving = page.waitForEvent("download");
  await view.push("Download as pprof");
  assert.match((await saving).suggestedFilename(), /^shop-samples-[\dT-]+\.pprof$/);
  await assertLists(view, JSON.parse(corecast("top", await (await saving).path(), "--json")));

  for (const [title, flag, pattern] of [
    ["Show stacks", "--show", "handle_(orders|report)"],
    ["Hide stacks", "--hide", "draw_charts"],
    ["Show from frame", "--show-from", "handle_report"],
  ]) {
    await filter(title, "Function or file", pattern);
    await check(flag, pattern);
  }
  await filter("Hide frames", "Function or file", "work_compute");
  await filter("Highlight", "Function or file", "^sum_sales$");
  await view.reload();
  await check("--hide-frames", "work_compute");
  assert.match((await view.texts(".flame-bar [role=status]"))[0], /^Highlighted: 1 function/);
  await view.push("Remove Hide frames work_compute");
  flags.splice(-2);
  await view.choose("Group by", "File");
  await check("--by", "file");
});

spec("the graph's state is in the URL, and Back undoes it", async ({ page, server, open }) => {
  const view = viewOf(page);
  const shown = async () => ({
    zoom: await view.texts(".crumb[aria-current=true]"),
    pressed: await view.texts("[aria-pressed=true]"),
    sort: await view.texts("th[aria-sort]"),
    search: await page.getByRole("searchbox").inputValue(),
    filters: await view.texts(".chips b"),
    rows: await view.rows(),
  });
  await open(`${SHOP}&type=samples`);
  const states = [await shown()];
  for (const step of [
    () => page.getByRole("searchbox").pressSequentially("handle"),
    () => view.push("Self", ".choice"),
    () => view.push("Name", "thead"),
    () => view.push("handle_report", "tbody"),
    () => view.push("Focus"),
    () => view.press("ArrowDown", "ArrowDown", "Enter"),
  ]) {
    await step();
    assert.notDeepEqual(await shown(), states.at(-1));
    states.push(await shown());
  }
  await view.reload();
  assert.deepEqual(await shown(), states.at(-1));
  await assertAccessible(page);

  const { functions } = server.json(
    ...["top", ...server.range, "--select", '{service_name="shop"}', "--type", "samples"],
  );
  const [name, total] = await view.press("ArrowUp");
  assert.equal(name, "build_report");
  assert.equal(numberIn(total.slice(7)), functions.find((each) => each.name === name).total);
  assert.equal((await view.press("ArrowUp", "ArrowUp"))[0], "endpoints_advance");

  // In another graph, the same block has another number.
  await view.choose("Zone", "west");
  assert.deepEqual((await shown()).zoom, states.at(-1).zoom);
  await view.push("History", ".actions");
  assert.deepEqual(await view.texts(".history .chart-key li"), states.at(-1).zoom);
  await page.goBack();
  for (const state of states.reverse()) {
    await view.back();
    assert.deepEqual(await shown(), state);
  }
});

spec("of zooms that come faster than frames, the last one holds", async ({ page, open }) => {
  const view = viewOf(page);
  const crumbs = () => view.texts("button.crumb");
  const hurry = async (...keys) => {
    await page.locator(".flame-rows").evaluate(async (graph, keys) => {
      for (const key of keys) {
        graph.dispatchEvent(new KeyboardEvent("keydown", { key }));
        await new Promise(queueMicrotask);
      }
    }, keys);
    await settled(page);
  };
  await open(`${SHOP}&type=samples`);
  await hurry("ArrowDown", "Enter", "ArrowDown", "Enter");
  const zoomed = await crumbs();
  assert.equal(zoomed.length, 2);
  await view.reload();
  assert.deepEqual(await crumbs(), zoomed);
  await hurry("Escape", "ArrowDown", "Enter", "Escape");
  assert.deepEqual([await crumbs(), view.parameter("zoom")], [[], null]);
});

spec("failures are told in place, and the choices stay", async ({ page, open, allow }) => {
  const view = viewOf(page);
  const alert = () => page.getByRole("alert").textContent();
  allow(REFUSED);
  await open(`${SHOP}&zone=east&zoom=9.zz&sort=x&colour=x&chart=x&compare=x&search=(.*)*x$`);
  assert.deepEqual(await view.texts(".flame-bar [role=status]"), ["No function matches "]);
  await page.getByRole("searchbox").fill("");
  await view.enter("Selector", "version=");
  assert.match(await alert(), /^The selector: expected a value/);
  assert.equal(await view.field("Selector").inputValue(), "version=");
  await view.enter("Selector", '{version!="1"}');
  const rows = await view.rows();
  await view.enter("Function or file", "no_such_name");
  assert.match(await alert(), /^Focus 'no_such_name' matches nothing/);

  await page.route("**/api/**", (route) => route.abort());
  await view.push("Remove Focus no_such_name");
  assert.match(await alert(), /can't be reached/);
  assert.equal(await view.field("Zone").inputValue(), "east");
  await page.unroute("**/api/**");
  await view.push("Try again");
  assert.equal(await view.field("Selector").inputValue(), '{version!="1"}');
  assert.deepEqual(await view.rows(), rows);
  assert.notEqual(rows.length, 0);
});

spec(
  "odd names and labels stay text",
  async ({ page, open, own }) => {
    const view = viewOf(page);
    const server = own(await startServer());
    const odd = '<img src=x>"},\\&#%+';
    const names = [odd, "__proto__", "a.(*T)[0]", "a.(*T)[0].more", "b\u202e", "c".repeat(900)];
    const stacks = names.map((name, rank) => `${name} ${9 - rank}\n`).join("");
    const labels = ["--label", `zone=${odd}`, "--label", `team=${odd}`];
    server.upload(temporaryFile("profile", stacks), "--service", odd, ...labels);
    await open(`${server.url}?view=explore`);
    await view.choose("Profile type", "Samples");
    await view.choose("Zone", odd);
    await view.choose("Filter", "Label: team");
    await view.enter("Value", odd);
    await view.push(names[2], "tbody");
    await view.push("Hide stacks");
    await view.push(odd, "tbody");
    await view.reload();
    assert.deepEqual(await view.texts(".chips b"), [`team=${odd}`, names[2]]);
    assert.deepEqual(await view.texts(".flame-crumbs"), [odd]);
    const listed = await view.texts("td.name");
    assert.deepEqual(listed.slice(0, 4), [odd, "__proto__", names[3], "b\\u202e"]);
    assert.equal(await page.locator("img").count(), 0);
    await assertFits(page);
  },
  { viewport: { width: 400, height: 800 } },
);
