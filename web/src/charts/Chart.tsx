// Values over time, each drawn level for the length of its step.
import uPlot from "uplot";
import { Key, type Mark, Value } from "./Key";
import { type Drawing, Plot } from "./Plot";
import type { Cell, Extent } from "./Pointer";
import type { Theme } from "./theme";
import { periodText } from "./times";

const POWERS = Array.from({ length: 60 }, (_, power) => 2 ** power);

interface Line extends Omit<Mark, "filled"> {
  label: string;
  /** One for each step. Null is a gap. */
  values: (number | null)[];
  /** Whether it has a wash below it. */
  washed?: boolean;
}

interface Props {
  /** The accessible name. */
  label: string;
  height: number;
  /** When each step starts, in milliseconds since the epoch. */
  times: number[];
  step: number;
  /** What is shown. It may cut the first step and the last. */
  extent: Extent;
  lines: Line[];
  /** Whether to name the lines below the chart. */
  keyed?: boolean;
  /** Whether ticks fall on powers of two, as for bytes. */
  binary: boolean;
  formatValue(value: number): string;
  /** For the y axis, if `formatValue` is too long for it. */
  formatTick?(value: number): string;
  /** By dragging, or with Shift and the arrow keys. It ends where its last step does. */
  onRange(from: number, to: number): void;
}

/** uPlot's own stepped path ends at a step's start, and so would lose a step between two gaps. */
function levels(edges: number[], values: Line["values"]): uPlot.Series.PathBuilder {
  return (plot) => {
    const [stroke, fill] = [new Path2D(), new Path2D()];
    const across = (index: number) => Math.round(plot.valToPos(edges[index] ?? 0, "x", true));
    const floor = plot.valToPos(0, "y", true);
    values.forEach((value, index) => {
      if (value !== null) {
        const [left, right] = [across(index), across(index + 1)];
        const top = plot.valToPos(value, "y", true);
        stroke[(values[index - 1] ?? null) === null ? "moveTo" : "lineTo"](left, top);
        stroke.lineTo(right, top);
        fill.rect(left, top, right - left, floor - top);
      }
    });
    return { stroke, fill };
  };
}

function drawingOf(props: Props, edges: number[], theme: Theme): Drawing {
  const { times, lines, binary, formatValue, formatTick = formatValue } = props;
  return {
    data: [times, ...lines.map(({ values }) => values)],
    series: lines.map(({ values, colour, dash, washed }) => ({
      stroke: theme(colour),
      fill: washed ? `${theme(colour)}2e` : undefined,
      width: times.length > 600 ? 1 : 1.75,
      dash: dash?.map((length) => length * uPlot.pxRatio),
      points: { show: false },
      paths: levels(edges, values),
    })),
    y: { range: (_plot, min, max) => [Math.min(min ?? 0, 0), 1.08 * Math.max(max ?? 0, 0) || 1] },
    yAxis: {
      values: (_plot, ticks) => ticks.map((tick) => formatTick(tick)),
      ...(binary && { incrs: POWERS }),
    },
  };
}

export function Chart(props: Props) {
  const { label, height, times, step, extent, lines, keyed, formatValue, onRange } = props;
  const edges = [...times, (times.at(-1) ?? 0) + step];
  const start = (index: number) => Math.max(times[index] ?? 0, extent[0]);
  const end = (index: number) => Math.min((times[index] ?? 0) + step, extent[1]);
  const figure = (value: number | null = null) => (value === null ? "no data" : formatValue(value));

  const describe = ({ column }: Cell) => (
    <>
      <header>{periodText(start(column), end(column))}</header>
      {lines.map((line, index) => (
        <Value key={index} mark={line} label={line.label}>
          {figure(line.values[column])}
        </Value>
      ))}
    </>
  );

  return (
    <>
      <Plot
        label={label}
        height={height}
        x={extent}
        edges={edges}
        draw={(theme) => drawingOf(props, edges, theme)}
        describe={describe}
        onRange={(first, last) => onRange(start(first.column), end(last.column))}
      />
      {keyed && <Key marks={lines} />}
    </>
  );
}
