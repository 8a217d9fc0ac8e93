// How much the selection used over the range. Dragging on it picks a shorter one.
import { useRef } from "preact/hooks";
import { useAnswer } from "../api/client";
import type { HeatmapAnswer, UsageAnswer } from "../api/courses";
import { Answer } from "../app/Answer";
import { type Range, rangeParameters } from "../app/range";
import { reworded } from "../app/wording";
import { Chart } from "../charts/Chart";
import { Caption, Empty, Moves, type PanelProps, pick } from "./Panel";
import { figureIn, lengthText, typeText, unitOf } from "./units";

/** Usage has a step for each profile at best, so a range up to this is drawn from its samples. */
const SHORT = 300_000;
const VERY_SHORT = 10_000;

/** In cores wherever the samples stand for CPU time, and else in the units that the route gives. */
function usageOf(map: HeatmapAnswer): UsageAnswer {
  const step = 1000 / map.rows;
  const own = unitOf(map.unit);
  const { unit_bytes } = own;
  const unit_nanoseconds = map.unit_cpu_nanoseconds ?? own.unit_nanoseconds;
  const time = map.unit_cpu_nanoseconds !== null || map.type.includes("cpu") ? "cores" : "seconds";
  const unit = unit_nanoseconds > 0 ? time : unit_bytes > 0 ? "bytes" : map.unit;
  const factor = unit_nanoseconds / 1e9 || unit_bytes || 1;
  const points = map.cells.flat().flatMap((value, index) => {
    const start = (map.times_ms[0] ?? 0) + index * step;
    const length = Math.min(start + step, map.to_ms) - Math.max(start, map.from_ms);
    return length > 0 ? [{ start, rate: (1000 * value * factor) / length }] : [];
  });
  return {
    ...map,
    unit,
    per: unit === "cores" ? null : "second",
    step_seconds: step / 1000,
    times_ms: points.map(({ start }) => start),
    groups: [{ name: null, values: points.map(({ rate }) => rate) }],
  };
}

interface Shown {
  usage: UsageAnswer;
  /** Whether it comes from the samples' own times. */
  sampled: boolean;
}

function Drawn({ usage, sampled, range }: Shown & { range: Range }) {
  const values = usage.groups[0]?.values ?? [];
  const step = 1000 * usage.step_seconds;
  const type = typeText(usage.type);
  const rate = usage.per === null ? type : `${type} per second`;
  const title = usage.unit === "cores" ? "Cores in use" : rate;
  const source = sampled ? "with 0 where nothing was profiled" : "while profiled";
  return (
    <>
      <Caption
        title={title}
        text={`in steps of ${lengthText(step)}, ${source}. Drag to pick a range.`}
      >
        <Moves range={range} />
      </Caption>
      {values.every((value) => value === null) ? (
        <Empty>No profile starts in this range.</Empty>
      ) : (
        <Chart
          label="Usage over time"
          height={88}
          times={usage.times_ms}
          step={step}
          extent={[usage.from_ms, usage.to_ms]}
          lines={[{ label: title, values, colour: "blue", washed: true }]}
          binary={usage.unit === "bytes"}
          formatValue={(value) => figureIn(value, usage.unit)}
          onRange={pick}
        />
      )}
    </>
  );
}

export function Usage({ query, range }: PanelProps) {
  const length = range.to - range.from;
  const parameters = { ...query, ...rangeParameters(range) };
  const usage = useAnswer<UsageAnswer>("usage", parameters);
  const map = useAnswer<HeatmapAnswer>(
    "heatmap",
    length <= SHORT ? { ...parameters, rows: length <= VERY_SHORT ? "10" : "1" } : null,
  );
  const sampled = map.value && map.value.total !== 0 && map.value.untimed === 0 && map.value;
  const loading = usage.loading || map.loading;
  // The chart before stays until both have answered, so that it changes once and keeps the focus.
  const shown = useRef<Shown | undefined>(undefined);
  if (!loading) {
    const value = sampled ? usageOf(sampled) : usage.value;
    shown.current = value && { usage: value, sampled: Boolean(sampled) };
  }
  const failure = sampled ? undefined : usage.failure;
  return (
    <div class="panel usage">
      {failure === undefined ? (
        <Answer of={{ value: shown.current, loading }} waiting="Loading usage…">
          {(value) => <Drawn {...value} range={range} />}
        </Answer>
      ) : (
        // The view below says why at length, and these buttons lead out of an empty range.
        <>
          <Caption title="Usage" text="">
            <Moves range={range} />
          </Caption>
          <Empty>No chart: {reworded(failure.message)}.</Empty>
        </>
      )}
    </div>
  );
}
