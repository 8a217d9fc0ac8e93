// Goals as controls. In the URL each is the text that --goal takes.
import { Select, Suggestions } from "../app/fields";
import { change } from "../app/place";
import { TextField } from "./question";

const USUAL = "p99<+10%";
const BOUNDS = ["+5%", "+10%", "+25%", "+50%", "100ms", "250ms", "1s"];
const STATISTICS: [string, string][] = [
  ["p99", "p99 latency"],
  ["p95", "p95 latency"],
  ["p50", "Median latency"],
  ["mean", "Mean latency"],
];

/** From the right, since an endpoint may hold both ':' and '<'. */
function partsOf(goal: string) {
  const [, endpoint = "", statistic = "p99", bound = goal] =
    /^(?:(.*):)?([^:]*)<([^<]*)$/s.exec(goal) ?? [];
  return { endpoint, statistic, bound };
}

interface Props {
  place: URLSearchParams;
  /** Those that a goal may name. Without them there is one goal, for all. */
  endpoints?: string[];
}

export function Goals({ place, endpoints }: Props) {
  const goals = place.has("goal") ? place.getAll("goal") : [USUAL];
  const set = (list: string[]) => change({ goal: list.join() === USUAL ? null : list });

  function edit(index: number, changes: Partial<ReturnType<typeof partsOf>>) {
    const { endpoint, statistic, bound } = { ...partsOf(goals[index] ?? ""), ...changes };
    // "20%" can only mean growth.
    const signed = bound.replace(/^(?=[\d.]+\s*%$)/, "+") || "+10%";
    const text = `${endpoint && `${endpoint}:`}${statistic}<${signed}`;
    set(goals.map((goal, at) => (at === index ? text : goal)));
  }

  return (
    <>
      {goals.map(partsOf).map(({ endpoint, statistic, bound }, index) => (
        <fieldset class="goal" key={index} aria-label={`Goal ${index + 1}`}>
          <Select
            label="Goal: keep"
            options={STATISTICS}
            value={statistic}
            onChange={(statistic) => edit(index, { statistic })}
          />
          {(endpoints !== undefined || endpoint !== "") && (
            <Select
              label="of"
              options={[["", "all endpoints"], ...(endpoints ?? [])]}
              value={endpoint}
              onChange={(endpoint) => edit(index, { endpoint })}
            />
          )}
          <TextField
            label="under"
            hint="Growth over today, such as +10%, or a time, such as 250ms"
            value={bound}
            list="bounds"
            onCommit={(bound) => edit(index, { bound })}
          />
          {goals.length > 1 && (
            <button
              type="button"
              class="button"
              aria-label={`Remove goal ${index + 1}`}
              onClick={() => set(goals.filter((_, at) => at !== index))}
            >
              ×
            </button>
          )}
        </fieldset>
      ))}
      <Suggestions id="bounds" values={BOUNDS} />
      {endpoints !== undefined && (
        <button type="button" class="button" onClick={() => set([...goals, goals.at(-1) ?? USUAL])}>
          Add a goal
        </button>
      )}
    </>
  );
}
