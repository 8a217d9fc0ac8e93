// The usage chart, where a burst can be picked to see the stacks that ran in it.
import { useMemo } from "preact/hooks";
import { useAnswer } from "../api/client";
import type { Forecast } from "../api/forecast";
import type { Graph } from "../api/graph";
import { Answer } from "../app/Answer";
import { Link } from "../app/Link";
import { addressOf, change } from "../app/place";
import { formatTime, parseTime, rangeChanges, rangeParameters } from "../app/range";
import { PlacedFlame } from "../explore/PlacedFlame";
import { visible } from "../text/names";
import { axisOf, type Pointing } from "./axis";
import { type Burst, burstsOf } from "./bursts";
import { type Dress, Part } from "./Part";

function pick(burst: Burst | undefined): void {
  change({ burst: burst && formatTime(burst.from), zoom: null, picked: null });
}

interface StacksProps {
  burst: Burst;
  select: string;
  place: URLSearchParams;
}

function Stacks({ burst, select, place }: StacksProps) {
  const asking = useAnswer<Graph>("flame", { select, ...rangeParameters(burst) });
  return (
    <div class="burst">
      <h3>
        What ran in these {burst.to - burst.from} ms, from {new Date(burst.from).toLocaleString()}
      </h3>
      <Answer of={asking} waiting="Reading the stacks…">
        {(graph) => (
          <>
            <p class="note">
              {visible(graph.new.summary)}. A burst holds few samples, so small shares are rough.{" "}
              <Link to={addressOf("explore", { select, ...rangeChanges(burst) })}>
                Open in Explore
              </Link>
            </p>
            <PlacedFlame graph={graph} diff={null} place={place} isPlain />
          </>
        )}
      </Answer>
    </div>
  );
}

function withBursts(bursts: Burst[], picked: Burst | undefined): Dress {
  return (element, drawn) => {
    const axis = axisOf(element);
    if (axis === undefined || bursts.length === 0) {
      return drawn;
    }
    const pickNearest = (event: Pointing) =>
      pick(axis.nearest(event, bursts, ({ start, end }) => [start, end]));
    return (
      <div class="pointable bursts" onPointerUp={(event) => event.button || pickNearest(event)}>
        {bursts.map((burst) => (
          <i
            key={burst.from}
            data-chosen={burst === picked || undefined}
            style={{
              left: `${100 * axis.shareOf(burst.start)}%`,
              width: `${100 * (axis.shareOf(burst.end) - axis.shareOf(burst.start))}%`,
            }}
          />
        ))}
        {drawn}
      </div>
    );
  };
}

export function Usage({ forecast, place }: { forecast: Forecast; place: URLSearchParams }) {
  const bursts = useMemo(() => burstsOf(forecast.recorded), [forecast]);
  const time = parseTime(place.get("burst"));
  const index = bursts.findIndex((burst) => burst.from === time);
  const picked = bursts[index];
  const dress = useMemo(() => withBursts(bursts, picked), [bursts, picked]);
  const select = forecast.recorded.usage_source?.select ?? "";
  const largest = [...bursts].sort((a, b) => b.coreSeconds - a.coreSeconds)[0];
  const steps: [string, Burst | undefined][] = [
    ["Largest burst", largest],
    ["Earlier", bursts.at(Math.max(index, 0) - 1)],
    ["Later", bursts[(index + 1) % bursts.length]],
  ];
  return (
    <>
      <Part markup={forecast.parts.usage} dress={dress} />
      {bursts.length > 0 && (
        <div class="fields burst-steps">
          {steps.map(([label, burst]) => (
            <button key={label} type="button" class="button" onClick={() => pick(burst)}>
              {label}
            </button>
          ))}
          {picked && (
            <button type="button" class="button" onClick={() => pick(undefined)}>
              Close
            </button>
          )}
          <span class="note" role="status">
            {picked
              ? `Burst ${index + 1} of ${bursts.length}`
              : "Bursts are marked above the chart. Click one to see the stacks that ran in it."}
          </span>
        </div>
      )}
      {picked && <Stacks key={picked.from} burst={picked} select={select} place={place} />}
    </>
  );
}
