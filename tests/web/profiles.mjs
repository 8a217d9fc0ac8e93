// What the tests of Explore and of Compare share.
import { settled } from "./harness.mjs";

export const SHOP = "/?view=explore&service=shop";

/** The controls and figures of the view. Each action waits for the answers. */
export function viewOf(page) {
  const then = (action) => action.then(() => settled(page));
  const field = (label) =>
    page.locator(".field", { hasText: new RegExp(`^${label}`) }).locator("input, select");
  const view = {
    field,
    parameter: (name) => new URL(page.url()).searchParams.get(name),
    texts: (selector) => page.locator(selector).allTextContents(),
    choose: (label, value) => then(field(label).first().selectOption(value)),
    push: (name, scope = "main") =>
      then(page.locator(scope).getByRole("button", { name, exact: true }).first().click()),
    back: () => then(page.goBack()),
    reload: () => then(page.reload()),
    async enter(label, text) {
      await field(label).fill(text);
      await then(field(label).press("Enter"));
    },
    /** Presses keys in the graph, and gives the tooltip's lines. */
    async press(...keys) {
      for (const key of keys) {
        await page.getByRole("application", { name: /^Flame graph/ }).press(key);
      }
      await settled(page);
      return view.texts(".flame-tooltip > *");
    },
    /** The cells of the function list. */
    rows: () =>
      page.$$eval(".function-list tbody tr", (rows) =>
        rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())),
      ),
  };
  return view;
}

/** The number that a cell starts with. */
export function numberIn(cell) {
  return Number.parseFloat(cell.replaceAll(",", ""));
}
