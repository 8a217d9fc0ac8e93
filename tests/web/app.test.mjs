// What all views share.
import assert from "node:assert/strict";
import {
  assertAccessible,
  assertFits,
  REFUSED,
  settled,
  spec,
  startServer,
  TOKENS,
  temporaryFolder,
} from "./spec.mjs";

const VIEWS = ["/", "/?view=forecast&service=cart", "/?view=explore&service=shop"];

const backgroundOf = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

spec("the views are in the URL, and Back works", async ({ page, open }) => {
  await open("/?service=shop");
  const views = page.getByRole("navigation", { name: "Views" });
  await views.getByRole("link", { name: "Explore" }).click();
  await page.waitForFunction(() => document.title === "shop · Explore · corecast");
  assert.equal(new URL(page.url()).searchParams.get("view"), "explore");
  await page.goBack();
  await page.waitForFunction(() => document.title === "Fleet · corecast");
});

spec(
  "every view fits a narrow window, and is accessible in the dark",
  async ({ page, open }) => {
    for (const address of VIEWS) {
      await open(address);
      await assertFits(page);
      await assertAccessible(page);
    }
  },
  { viewport: { width: 360, height: 800 }, colorScheme: "dark" },
);

spec(
  "a chosen theme is the system's own, on the canvas too, and is kept",
  async ({ page, open }) => {
    async function look() {
      await settled(page);
      const graph = await page.locator(".flame-rows canvas").evaluate((each) => each.toDataURL());
      return `${await backgroundOf(page)} ${graph}`;
    }
    await open(VIEWS[2]);
    const light = await look();
    await page.emulateMedia({ colorScheme: "dark" });
    const dark = await look();
    assert.ok(dark !== light);
    await page.getByLabel("Theme").selectOption("light");
    assert.ok((await look()) === light);
    await page.emulateMedia({ colorScheme: "light" });
    await page.getByLabel("Theme").selectOption("dark");
    await page.reload();
    assert.ok((await look()) === dark);
    await page.getByLabel("Theme").selectOption("");
    assert.ok((await look()) === light);
  },
);

spec("a slow answer never overwrites a newer one", async ({ page, open, server }) => {
  // The held answer ignores its abort, as one that is already on its way does.
  await page.addInitScript(() => {
    const usual = fetch;
    window.fetch = async (url, options) => {
      if (!url.includes("/flame?") || !decodeURIComponent(url).includes('zone="east"')) {
        return usual(url, options);
      }
      const answer = await (await usual(url)).json();
      await new Promise((resolve) => Object.assign(window, { release: resolve }));
      return { ok: true, json: async () => answer };
    };
  });
  await open(VIEWS[2]);
  await page.getByRole("combobox", { name: "Zone" }).selectOption("east");
  await page.waitForFunction(() => window.release !== undefined);
  await page.getByRole("combobox", { name: "Zone" }).selectOption("west");
  await settled(page);
  await page.evaluate(() => window.release());
  await settled(page);
  const select = '{service_name="shop",zone="west"}';
  const west = server.json("flame", ...server.range, "--type", "cpu", "--select", select);
  assert.equal(await page.locator(".finding").textContent(), west.new.summary);
});

spec("URL parameters stay text", async ({ page, open, allow }) => {
  allow(REFUSED);
  const markup = '"><img src=x id=injected>\u202e';
  const names = "service span to type kind zone version weight select where compared search goal";
  const parameters = new URLSearchParams(names.split(" ").map((name) => [name, markup]));
  for (const view of ["fleet", "forecast", "explore", "explore&compare=version", markup]) {
    await open(`/?view=${view}&${parameters}`);
    assert.equal(await page.locator("#injected").count(), 0);
    assert.doesNotMatch(await page.locator("body").textContent(), /\u202e/);
    if (view === "explore") {
      await page.getByText('There is no service “"><img src=x id=injected>').waitFor();
    }
  }
});

spec("a lost server is named, and the page goes on when it is back", async (tools) => {
  const { page, open, allow, own } = tools;
  allow(REFUSED);
  const folder = temporaryFolder();
  const first = own(await startServer([], {}, folder));
  for (const zone of ["a", "b"]) {
    const url = `${first.url}/api/v1/upload?service=shop&label=zone=${zone}`;
    assert.ok((await fetch(url, { method: "POST", body: `main;only_in_${zone} 3\n` })).ok);
  }
  await open(`${first.url}/?view=explore`);
  await first.stop();
  const zone = page.getByRole("combobox", { name: "Zone" });
  await zone.selectOption("b");
  await page.getByText("The server doesn't answer").waitFor();
  await page.getByRole("button", { name: "Try again" }).last().click();
  await page.getByText("The server can't be reached").last().waitFor();
  assert.equal(await zone.inputValue(), "b");

  own(await startServer(["--listen", new URL(first.url).host], {}, folder));
  await page.getByText("only_in_b").waitFor();
  assert.equal(await page.getByText(/only_in_a|The server/).count(), 0);
});

spec("sign-in takes only a read token, and keeps it out of the URL", async (tools) => {
  const { page, open, allow, own } = tools;
  allow(REFUSED);
  const { url } = own(await startServer([], TOKENS));
  await open(`${url}/?view=explore`);
  await page.getByLabel("Read token").fill(TOKENS.CORECAST_WRITE_TOKEN);
  await page.keyboard.press("Enter");
  await page.getByText("That token can't read").waitFor();
  await assertAccessible(page);
  await page.getByLabel("Read token").fill(` ${TOKENS.CORECAST_READ_TOKEN} `);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  await page.reload();
  await page.getByRole("heading", { name: "Explore" }).waitFor();
  assert.equal(page.url(), `${url}/?view=explore`);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});
