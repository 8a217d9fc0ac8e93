// The page's whole state is the URL's query, so a link or Back gives the same view.
import { signal } from "../controls/signal";
import { HOME } from "./served";

/** Null or an empty text takes a parameter out. A list gives it several times. */
export type Changes = Record<string, string | string[] | null | undefined>;

const search = signal(location.search);
const announce = () => search.set(location.search);
addEventListener("popstate", announce);

export function changed(parameters: URLSearchParams, changes: Changes): URLSearchParams {
  const result = new URLSearchParams(parameters);
  for (const [name, value] of Object.entries(changes)) {
    result.delete(name);
    for (const each of [value ?? []].flat().filter((text) => text !== "")) {
      result.append(name, each);
    }
  }
  return result;
}

/** These parameters, as the place has them. */
export function taken(place: URLSearchParams, ...names: string[]): Changes {
  return Object.fromEntries(names.map((name) => [name, place.getAll(name)]));
}

/** The address of the present place, with these changes. */
export function addressWith(changes: Changes): string {
  return `?${changed(new URLSearchParams(location.search), changes)}`;
}

/** What every view keeps. Other parameters are one view's own. */
const SHARED = ["service", "span", "to", "goal", "limit-kind", "restart", "price"];

/** A goal that names an endpoint would not fit another service. */
function isShared([name, value]: [string, string]): boolean {
  return SHARED.includes(name) && !(name === "goal" && value.includes(":"));
}

/** The address of another view, with the shared parameters kept. */
export function addressOf(view: string, changes: Changes = {}): string {
  const kept = [...new URLSearchParams(location.search)].filter(isShared);
  return `?${changed(new URLSearchParams(kept), { view: view === HOME ? null : view, ...changes })}`;
}

/** `replace` is for steps that Back should pass over, such as each key of a search. */
export function go(address: string, replace = false): void {
  if (address !== (location.search || "?")) {
    history[replace ? "replaceState" : "pushState"](null, "", address);
    announce();
  }
}

export function change(changes: Changes, replace = false): void {
  go(addressWith(changes), replace);
}

/** The present parameters. The component is drawn again when they change. */
export function usePlace(): URLSearchParams {
  return new URLSearchParams(search.use());
}
