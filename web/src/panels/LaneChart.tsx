// Draws a timeline's lanes, and says what is under the cursor.
import uPlot from "uplot";
import type { Span, Spells, TimelineAnswer } from "../api/courses";
import { Key, type Mark, Value } from "../charts/Key";
import { Plot } from "../charts/Plot";
import type { Cell } from "../charts/Pointer";
import type { Theme } from "../charts/theme";
import { periodText } from "../charts/times";
import { useNarrow } from "../controls/media";
import { shortened, visible } from "../text/names";
import { type Lane, lengthOf } from "./lanes";
import { pick } from "./Panel";
import { figureLength } from "./units";

const LANE = 18;
const MOST_SLICES = 400;
const RUNNING: Mark = { colour: "blue", filled: true };
const WAITING: Mark = { colour: "red" };
const SAMPLE: Mark = { colour: "ink", dash: [1, 4], filled: true };
const SPAN: Mark = { colour: "sky", filled: true };

function paint({ ctx, bbox }: uPlot, lanes: Lane[], length: number, theme: Theme) {
  const pixel = uPlot.pxRatio;
  const across = (time: number) => bbox.left + (bbox.width * Math.max(time, 0)) / length;
  const [sky, ink] = [theme(SPAN.colour), theme("ink")];
  ctx.font = `${11 * pixel}px monospace`;
  const letter = ctx.measureText("m").width;
  ctx.textAlign = "left";
  ctx.textBaseline = "middle";
  lanes.forEach(({ thread, spans }, row) => {
    const middle = Math.round(bbox.top + (row + 0.5) * LANE * pixel);
    // Widths aren't rounded up to a pixel, or many short spells would look like a busy thread.
    const bar = (start: number, end: number, height: number, least = 0.25) => {
      const width = Math.max(across(end) - across(start), least * pixel);
      ctx.fillRect(across(start), middle - (height * pixel) / 2, width, height * pixel);
    };
    const bars = ({ start_ms, end_ms }: Spells, mark: Mark, height: number) => {
      ctx.fillStyle = theme(mark.colour);
      start_ms.forEach((start, index) => void bar(start, end_ms[index] ?? start, height));
    };
    for (const span of spans) {
      ctx.fillStyle = sky;
      ctx.globalAlpha = thread ? 0.5 : 1;
      const gap = (pixel * length) / bbox.width; // keeps neighbours apart
      bar(span.start_ms, span.end_ms - (thread ? 0 : gap), LANE - 2, 1);
      ctx.globalAlpha = 1;
      const room = across(Math.min(span.end_ms, length)) - across(span.start_ms) - 8 * pixel;
      const letters = Math.floor(room / letter);
      if (!thread && letters >= Math.min(span.name.length, 5)) {
        const name = shortened(visible(span.name), letters);
        ctx.fillStyle = ink;
        ctx.fillText(name, across(span.start_ms) + 4 * pixel, middle);
      }
    }
    if (thread) {
      bars(thread.waiting, WAITING, 4);
      bars(thread.running, RUNNING, 10);
      ctx.fillStyle = ink;
      for (const time of thread.samples.time_ms) {
        ctx.fillRect(Math.round(across(time)), middle - 8 * pixel, pixel, 3 * pixel);
      }
    }
  });
}

export function LaneChart({ timeline, lanes }: { timeline: TimelineAnswer; lanes: Lane[] }) {
  const narrow = useNarrow();
  const { from_ms: origin, to_ms: end } = timeline;
  const length = end - origin;
  const slice = Math.ceil(length / MOST_SLICES);
  const edges = Array.from({ length: Math.ceil(length / slice) + 1 }, (_, index) =>
    Math.min(origin + index * slice, end),
  );
  const timesOf = (column: number) =>
    [column * slice, Math.min((column + 1) * slice, length)] as const;

  function spansAt({ column, row }: Cell): Span[] {
    const [from, to] = timesOf(column);
    return lanes[row]?.spans.filter((span) => span.end_ms >= from && span.start_ms < to) ?? [];
  }

  function describe(cell: Cell) {
    const [from, to] = timesOf(cell.column);
    const thread = lanes[cell.row]?.thread;
    const { time_ms: times = [], function: places = [] } = thread?.samples ?? {};
    const sampled = places.filter(
      (_, index) => (times[index] ?? 0) >= from && (times[index] ?? 0) < to,
    );
    const spell = (label: string, mark: Mark, spells: Spells) => (
      <Value label={label} mark={mark}>
        {figureLength(lengthOf(spells, from, to))} here, {figureLength(lengthOf(spells))} in all
      </Value>
    );
    return (
      <>
        <header>{periodText(origin + from, origin + to)}</header>
        {thread && <Value label={visible(thread.name)}>thread {thread.tid}</Value>}
        {thread && thread.running.start_ms.length > 0 && (
          <>
            {spell("Running", RUNNING, thread.running)}
            {spell("Waiting for a CPU", WAITING, thread.waiting)}
          </>
        )}
        {[...new Set(sampled)].slice(0, 4).map((place) => (
          <Value
            key={place}
            mark={SAMPLE}
            label={visible(shortened(timeline.functions[place] ?? "", 70))}
          >
            × {sampled.filter((each) => each === place).length}
          </Value>
        ))}
        {spansAt(cell)
          .slice(0, 4)
          .map((span, index) => (
            <Value
              key={index}
              mark={SPAN}
              label={`${visible(shortened(span.name, 70))} (${span.kind})`}
            >
              {figureLength(span.end_ms - span.start_ms)}
            </Value>
          ))}
      </>
    );
  }

  function pickSpan(cell: Cell) {
    const [span] = spansAt(cell);
    if (span !== undefined) {
      pick(origin + span.start_ms, origin + span.end_ms);
    }
  }

  const names = lanes.map(({ thread }, row) => {
    const name = thread && visible(shortened(thread.name, narrow ? 12 : 16));
    return thread ? `${name}${narrow ? "" : ` ${thread.tid}`}` : row === 0 ? "Spans" : "";
  });
  return (
    <>
      <Plot
        label="Timeline of spans and threads"
        height={LANE * lanes.length}
        left={narrow ? 96 : 176}
        x={[origin, end]}
        edges={edges}
        rows={lanes.length}
        draw={(theme) => ({
          y: { range: [0, lanes.length], dir: -1 },
          yAxis: { space: 1, splits: names.map((_, row) => row + 0.5), values: () => names },
          paint: (plot) => paint(plot, lanes, length, theme),
        })}
        describe={describe}
        onRange={(first, last) =>
          pick(edges[first.column] ?? origin, edges[last.column + 1] ?? end)
        }
        onPick={pickSpan}
      />
      <Key
        marks={[
          { ...RUNNING, label: "Running" },
          { ...WAITING, label: "Waiting for a CPU" },
          { ...SAMPLE, label: "Samples" },
          { ...SPAN, label: "Span" },
        ]}
      />
    </>
  );
}
