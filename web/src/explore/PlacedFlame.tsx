// The flame graph and its list, with their state in the URL.
import type { Diff } from "../api/diff";
import type { Graph } from "../api/graph";
import { change } from "../app/place";
import { type FlameState, FlameView, flameStateOf } from "../flame/FlameView";
import { exactly } from "../text/patterns";
import { FILTERS, withFilter } from "./frames";

function Actions({ name, place }: { name: string; place: URLSearchParams }) {
  // Filters and history know functions and files, but no lines.
  const by = place.get("by");
  const filters = FILTERS.filter(([filter]) =>
    by === "line" ? filter === "focus" : filter !== "highlight",
  );
  const apply = (filter: string) => {
    const pattern = filter === "focus" ? name : exactly(name);
    change({ ...withFilter(place, filter, pattern), zoom: null, picked: null });
  };
  const showHistory = () => {
    change({ chart: "history", ...withFilter(place, "function", name) });
    scrollTo(0, 0);
  };
  return (
    <fieldset class="actions" aria-label="With this function">
      {filters.map(([filter, title, hint]) => (
        <button key={filter} type="button" class="link" title={hint} onClick={() => apply(filter)}>
          {title}
        </button>
      ))}
      {!by && (
        <button
          type="button"
          class="link"
          title="Its self and total over time"
          onClick={showHistory}
        >
          History
        </button>
      )}
    </fieldset>
  );
}

interface Props {
  graph: Graph;
  diff: Diff | null;
  place: URLSearchParams;
  /** For a view that has no filters to set. */
  isPlain?: boolean;
}

export function PlacedFlame({ graph, diff, place, isPlain }: Props) {
  const usual = flameStateOf(graph);
  const names = Object.keys(usual) as (keyof FlameState)[];
  const state = { ...usual };
  for (const name of names) {
    state[name] = place.get(name) ?? usual[name];
  }
  const onChange = (next: FlameState) => {
    const changed = names.filter((name) => next[name] !== state[name]);
    const values = changed.map((name) => [name, next[name] === usual[name] ? null : next[name]]);
    // Back undoes a whole search, and not each of its keys.
    const isTyping = changed.join() === "search" && state.search !== "" && next.search !== "";
    change(Object.fromEntries(values), isTyping);
  };
  return (
    <FlameView
      graph={graph}
      diff={diff}
      state={state}
      onChange={onChange}
      actions={isPlain ? undefined : (name) => <Actions name={name} place={place} />}
    />
  );
}
