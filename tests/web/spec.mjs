// Tests of the page. A file's tests share one browser, and one server with the tour's data.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, newPage, settled, startTour } from "./harness.mjs";

export * from "./harness.mjs";

/** What the browser logs for any refused request. */
export const REFUSED = /Failed to load resource/;

const [browser, server] = await Promise.all([launch(), startTour()]);
after(async () => {
  await browser.close();
  assert.equal(await server.stop(), 0);
});

/**
 * A test on a page of its own, which fails on any console error, such as a breach of the
 * Content-Security-Policy. `options` are those of Playwright's contexts. The body is given:
 *
 *   page, server   Playwright's page, and what startTour() gives
 *   open(address)  goes there, as to "?view=explore", and waits for the answers
 *   allow(pattern) lets such console errors pass. The browser logs each refused request
 *   own(server)    stops another server when the test ends, and gives it back
 */
export function spec(name, body, options = {}) {
  test(name, async (context) => {
    const page = await newPage(browser, server, options);
    context.after(() => page.close());
    const errors = [];
    const allowed = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.stack));
    await body({
      page,
      server,
      async open(address) {
        await page.goto(address);
        await settled(page);
      },
      allow: (pattern) => allowed.push(pattern),
      own(other) {
        context.after(() => other.stop());
        return other;
      },
    });
    assert.deepEqual(
      errors.filter((text) => !allowed.some((pattern) => pattern.test(text))),
      [],
    );
  });
}
