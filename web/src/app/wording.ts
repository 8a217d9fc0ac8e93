// The server's messages are the commands', and name flags. Here they name the controls that stand
// for them, and give times in the zone that the fields do.
import { FILTERS } from "../explore/frames";
import { visible } from "../text/names";
import { literal } from "../text/patterns";
import phrases from "./phrases.json";

/** The first that fits is taken. A flag that has no control is given its command. */
const PHRASES = new Map([
  ...FILTERS.map(([name, title]) => [`--${name} '`, `${title} '`] as const),
  ...Object.entries(phrases),
]);
// Quoted text is the user's own, and is matched only to be kept.
const ANY_PHRASE = new RegExp(
  [...[...PHRASES.keys()].map(literal), "(?<!\\w)'[^']*'"].join("|"),
  "g",
);
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
// It counts the terms that the fields add, too.
const COLUMN = /(?<=selector), at column \d+/;

export function withControls(message: string): string {
  return message.replace(ANY_PHRASE, (phrase) => PHRASES.get(phrase) ?? phrase);
}

/** Safe to show. */
export function reworded(message: string): string {
  return visible(withControls(message))
    .replace(TIME, (time) => new Date(time).toLocaleString())
    .replace(COLUMN, "");
}
