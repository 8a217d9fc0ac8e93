// The filters of frames. Each has the same name in the URL, in the API and on the command line.
import { type Changes, taken } from "../app/place";

export const FILTERS: [name: string, title: string, hint: string][] = [
  ["focus", "Focus", "One function, with its callers above and its callees below"],
  ["show", "Show stacks", "Keep the stacks that have such a frame"],
  ["hide", "Hide stacks", "Drop the stacks that have such a frame"],
  ["show-from", "Show from frame", "Keep those stacks, starting at the frame"],
  ["hide-frames", "Hide frames", "Take such frames out of every stack"],
  ["highlight", "Highlight", "Dim all other frames"],
];

export function filtersOf(place: URLSearchParams): Changes {
  return taken(place, "by", ...FILTERS.map(([name]) => name));
}

/** There is one focus, and any number of the others. */
export function withFilter(place: URLSearchParams, name: string, value: string): Changes {
  return { [name]: name === "focus" ? value : [...new Set([...place.getAll(name), value])] };
}
