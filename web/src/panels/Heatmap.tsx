// Each second as a column, so that bursts and pauses too short for a chart show as patterns.
import type uPlot from "uplot";
import { useAnswer } from "../api/client";
import type { HeatmapAnswer } from "../api/courses";
import { Answer, Warnings } from "../app/Answer";
import { type Range, rangeParameters } from "../app/range";
import { Value } from "../charts/Key";
import { Plot } from "../charts/Plot";
import type { Cell } from "../charts/Pointer";
import type { Theme } from "../charts/theme";
import { periodText } from "../charts/times";
import { useNarrow } from "../controls/media";
import { Caption, Empty, Moves, NO_TIMES, type PanelProps, pick } from "./Panel";
import { peakRemark, usePeak } from "./peak";
import { figureIn, lengthText, typeText } from "./units";

/** A shorter range is shown among the seconds around it, so that another can be picked there. */
const LEAST = 20_000;
/** The opacity of the least value that isn't 0. panels.css has it in the scale. */
const FAINTEST = 0.15;

function around({ from, to }: Range): Range {
  const middle = Math.round((from + to) / LEAST) * (LEAST / 2);
  return { from: Math.max(middle - LEAST, 0), to: middle + LEAST };
}

function Drawn({ map, range, remark }: { map: HeatmapAnswer; range: Range; remark: string }) {
  if (map.total === map.untimed) {
    return <Empty>{map.total === 0 ? "There are no samples in this range." : NO_TIMES}</Empty>;
  }
  const { rows, cells, times_ms: times, unit } = map;
  const length = 1000 / rows;
  const first = times[0] ?? 0;
  const end = first + 1000 * times.length;
  const most = Math.max(...cells.map((column) => Math.max(...column)));
  const startOf = ({ column, row }: Cell) => first + 1000 * column + length * row;
  const isKnown = (start: number) => start + length > map.from_ms && start < map.to_ms;

  function paint({ ctx, bbox }: uPlot, theme: Theme) {
    const across = (column: number) => Math.round(bbox.left + (bbox.width * column) / cells.length);
    const down = (row: number) => Math.round(bbox.top + (bbox.height * row) / rows);
    const [panel, blue, amber] = [theme("panel"), theme("blue"), theme("amber")];
    cells.forEach((values, column) => {
      const width = across(column + 1) - across(column);
      values.forEach((value, row) => {
        const start = startOf({ column, row });
        const fill = (colour: string, opacity: number) => {
          ctx.fillStyle = colour;
          ctx.globalAlpha = opacity;
          ctx.fillRect(across(column), down(row), width - +(width > 8), down(row + 1) - down(row));
        };

        const isPicked =
          range.to - range.from < LEAST && start + length > range.from && start < range.to;
        fill(isPicked ? amber : panel, isPicked ? 0.35 : +isKnown(start));
        if (value > 0) {
          fill(blue, FAINTEST + ((1 - FAINTEST) * value) / most);
        }
      });
    });
  }

  return (
    <>
      <Caption
        title={`${typeText(map.type)} in each ${lengthText(length)}.`}
        text={`A column is one second, from top to bottom. Drag to pick a range. ${remark}`}
      >
        <Moves range={range} />
      </Caption>
      <Plot
        label="Heatmap of each second"
        height={5 * rows}
        x={[first, end]}
        edges={[...times, end]}
        rows={rows}
        wraps
        draw={(theme) => ({
          y: { range: [0, 1000], dir: -1 },
          yAxis: { grid: { show: false }, values: (_, ticks) => ticks.map((tick) => `${tick} ms`) },
          paint: (plot) => paint(plot, theme),
        })}
        describe={(cell) => (
          <>
            <header>{periodText(startOf(cell), startOf(cell) + length)}</header>
            <Value label={typeText(map.type)}>
              {isKnown(startOf(cell))
                ? figureIn(cells[cell.column]?.[cell.row] ?? 0, unit)
                : "outside the range"}
            </Value>
          </>
        )}
        onRange={(one, other) => pick(startOf(one), startOf(other) + length)}
        onPick={(cell) => pick(startOf(cell), startOf(cell) + length)}
      />
      <p class="chart-key heatmap-scale">
        0 <span /> {figureIn(most, unit)}
      </p>
      <Warnings warnings={map.warnings} />
    </>
  );
}

export function Heatmap({ query, range }: PanelProps) {
  // The route gives an hour, but a column needs a few pixels.
  const most = useNarrow() ? 60_000 : 300_000;
  const length = range.to - range.from;
  const shown = usePeak(query, length < LEAST ? around(range) : range, most);
  const asking = useAnswer<HeatmapAnswer>(
    "heatmap",
    shown ? { ...query, ...rangeParameters(shown) } : null,
  );
  const remark =
    length > most && shown
      ? peakRemark(shown)
      : length < LEAST
        ? "The range is marked in amber."
        : "";
  return (
    <div class="panel heatmap">
      <Answer of={asking} waiting="Loading the heatmap…">
        {(map) => <Drawn map={map} range={range} remark={remark} />}
      </Answer>
    </div>
  );
}
