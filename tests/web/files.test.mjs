// `corecast view`, and files that are added on the page.
import assert from "node:assert/strict";
import {
  assertAccessible,
  corecast,
  RECORDING,
  SPANS,
  settled,
  spec,
  start,
  startServer,
  TOKENS,
  TOUR_SHOP,
  temporaryFile,
} from "./spec.mjs";

async function drop(page, files) {
  const dataTransfer = await page.evaluateHandle((texts) => {
    const transfer = new DataTransfer();
    for (const [name, text] of Object.entries(texts)) {
      transfer.items.add(new File([text], name));
    }
    return transfer;
  }, files);
  await page.dispatchEvent("main", "dragenter", { dataTransfer });
  await page.getByText("Drop profiles").waitFor();
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await page.getByRole("dialog").waitFor();
}

const menu = (page, name) => page.getByRole("combobox", { name, exact: true });

spec("each file can be chosen, and two of different days compared", async ({ page, open, own }) => {
  const plain = temporaryFile("plain.folded", "main;undated 3\n");
  const files = [RECORDING, TOUR_SHOP, plain];
  await open(own(await start(["view", ...files])).url);
  await menu(page, "File").selectOption("plain.folded");
  await page.getByText("undated", { exact: true }).waitFor();
  await assertAccessible(page);
  assert.equal(await page.getByLabel("End time", { exact: true }).count(), 0);

  await menu(page, "Compare to").selectOption("File");
  await menu(page, "Compared file").selectOption("perf.txt.gz");
  await settled(page);
  const diff = JSON.parse(corecast("diff", RECORDING, plain, "--type", "samples", "--json"));
  assert.ok((await page.locator(".finding").textContent()).includes(diff.summary[0]));
});

spec("a recording is forecast as on the command line, beside other files", async (tools) => {
  const files = [temporaryFile("plain.folded", "main 3\n"), RECORDING, SPANS];
  const { url } = tools.own(await start(["view", ...files]));
  await tools.open(`${url}/?view=forecast&service=perf.txt.gz`);
  const { recommendation } = JSON.parse(
    corecast("forecast", RECORDING, "--spans", SPANS, "--json"),
  );
  const headline = await tools.page.locator("h1").textContent();
  assert.ok(headline.includes(`a limit of ${recommendation.limit_cores} core`), headline);
});

spec("dropped files can be kept apart, and a bad one is named", async (tools) => {
  const { page, open, own, allow } = tools;
  allow(/status of 400/);
  const { url, get } = own(await start(["view", temporaryFile("first", "main 1\n")]));
  await open(url);
  await drop(page, { "a.folded": "main;from_a 2\n", "<b>.folded": "main;from_b 3\n" });
  await page.getByLabel("Keep each under its own name").check();
  await assertAccessible(page);
  await page.getByRole("dialog").getByRole("button", { name: "Add" }).click();
  await page.getByText("from_b", { exact: true }).waitFor();
  assert.equal(await menu(page, "File").inputValue(), "<b>.folded");

  await drop(page, { "notes.txt": "Dear diary" });
  await page.keyboard.press("Enter");
  assert.match(await page.getByRole("dialog").getByRole("alert").textContent(), /notes\.txt/i);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  const names = (await get("services")).services.map(({ name }) => name);
  assert.deepEqual(names, ["<b>.folded", "a.folded", "first"]);
});

spec("files are added by keyboard, with the write token", async ({ page, open, own, allow }) => {
  allow(/status of 40[13]/);
  const { url, get } = own(await startServer([], TOKENS));
  await open(url);
  await page.getByLabel("Read token").fill(TOKENS.CORECAST_READ_TOKEN);
  await page.keyboard.press("Enter");
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  await page.getByRole("button", { name: "Add files" }).press("Enter");
  await (await chooser).setFiles([RECORDING, SPANS]);
  await page.getByRole("dialog").getByLabel("Service").fill("shop");
  await page.keyboard.press("Enter");
  await page.getByLabel("Write token").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await page.getByLabel("Write token").fill(TOKENS.CORECAST_WRITE_TOKEN);
  await page.keyboard.press("Enter");
  await page.getByText("work_compute", { exact: true }).first().waitFor();

  const headers = { Authorization: `Bearer ${TOKENS.CORECAST_READ_TOKEN}` };
  const { services } = await get("services", headers);
  assert.deepEqual(
    services.map((each) => [each.name, each.has_spans]),
    [["shop", true]],
  );
  const kept = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage, location]));
  assert.ok(!kept.includes(TOKENS.CORECAST_WRITE_TOKEN));
});
