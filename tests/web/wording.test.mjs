// The page rewords the server's messages, which only works while the server has those words.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "./harness.mjs";

const read = (...path) => readFileSync(join(ROOT, ...path), "utf8");

function sourcesIn(folder) {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? sourcesIn(join(folder, entry.name)) : read(folder, entry.name),
  );
}

test("each phrase that the page rewords is in a message", () => {
  // The binary wouldn't do, as it holds the page too. C joins strings that follow each other.
  const messages = sourcesIn("src")
    .join()
    .replace(/"\s*\n\s*"/g, "");
  const phrases = Object.keys(JSON.parse(read("web/src/app/phrases.json")));
  assert.notEqual(phrases.length, 0);
  assert.deepEqual(
    phrases.filter((phrase) => !messages.includes(phrase.replace(/^\. /, ""))),
    [],
  );
});
