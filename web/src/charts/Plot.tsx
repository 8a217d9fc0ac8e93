// The one place where uPlot is made: themed axes, at the width of its parent.
import "./charts.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { useDark } from "../controls/theme";
import { type Grid, Pointer } from "./Pointer";
import { type Theme, themeOf } from "./theme";
import { tickText } from "./times";

const FONT = "12px system-ui, sans-serif";
const LETTER = 7;
const TOP = 8;
const RIGHT = 12;
const BOTTOM = 26;

export interface Drawing {
  data?: uPlot.AlignedData;
  series?: uPlot.Series[];
  y: uPlot.Scale;
  yAxis: uPlot.Axis;
  /** Paints over the series, clipped to the plot, in the canvas's pixels. */
  paint?(plot: uPlot): void;
}

interface Props extends Grid {
  /** Of the plot itself, without its axes. */
  height: number;
  /** The room for the left axis. It is fixed, so that charts above each other line up. */
  left?: number;
  draw(theme: Theme): Drawing;
}

export function Plot({ height, left = 64, draw, ...grid }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  useDark();

  // Making a plot takes about as long as updating one, so each render makes it anew.
  useLayoutEffect(() => {
    const element = holder.current;
    if (element === null) {
      return;
    }
    const theme = themeOf(element);
    const { data = [grid.x, [null, null]], series = [{}], y, yAxis, paint } = draw(theme);
    const size = () => ({ width: element.clientWidth, height: TOP + height + BOTTOM });
    const axis = { font: FONT, stroke: theme("soft"), gap: 4 };
    const xAxis: uPlot.Axis = {
      ...axis,
      size: BOTTOM,
      space: 104,
      grid: { show: false },
      ticks: { stroke: theme("mute"), width: 1, size: 4 },
      values: (plot, ticks, _axis, _space, step) =>
        ticks.map((tick) => {
          const text = tickText(tick, step);
          const room = ((plot.width - left - RIGHT) * (grid.x[1] - tick)) / (grid.x[1] - grid.x[0]);
          return (LETTER * text.length) / 2 > room + RIGHT ? "" : text; // or the edge would cut it
        }),
    };
    const lines = { grid: { stroke: theme("line"), width: 1 }, ticks: { show: false } };
    function paintClipped(plot: uPlot) {
      const area = new Path2D();
      area.rect(plot.bbox.left, plot.bbox.top, plot.bbox.width, plot.bbox.height);
      plot.ctx.save();
      plot.ctx.clip(area);
      paint?.(plot);
      plot.ctx.restore();
    }
    const plot = new uPlot(
      {
        ...size(),
        ms: 1,
        padding: [TOP, RIGHT, 0, 0],
        cursor: { show: false },
        legend: { show: false },
        scales: { x: { time: true, range: () => grid.x }, y },
        axes: [xAxis, { ...axis, ...lines, size: left, gap: 8, space: 28, ...yAxis }],
        series: [{}, ...series],
        hooks: { draw: [paintClipped] },
      },
      data,
      element,
    );
    const observer = new ResizeObserver(() => {
      if (element.clientWidth !== plot.width) {
        plot.setSize(size());
      }
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  });

  return (
    <div class="chart" style={{ height: `${TOP + height + BOTTOM}px` }}>
      <div class="chart-canvas" ref={holder} />
      <div class="chart-area" style={{ inset: `${TOP}px ${RIGHT}px ${BOTTOM}px ${left}px` }}>
        {grid.edges.length > 1 && <Pointer {...grid} />}
      </div>
    </div>
  );
}
