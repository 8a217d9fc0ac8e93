// Times as charts show them: in the browser's zone, as the End time field has them.
import uPlot from "uplot";
import { DAY, MINUTE, SECOND } from "../text/times";

const date = uPlot.fmtDate("{MMM} {D}");
const minutes = uPlot.fmtDate("{HH}:{mm}");
const seconds = uPlot.fmtDate("{HH}:{mm}:{ss}");
const milliseconds = uPlot.fmtDate("{HH}:{mm}:{ss}.{fff}");

/** As exact as it takes to tell apart times that are multiples of `step`. */
function clock(time: number, step: number): string {
  const format = step % MINUTE === 0 ? minutes : step % SECOND === 0 ? seconds : milliseconds;
  return format(new Date(time));
}

/** "Mar 4, 10:15 to 10:20" */
export function periodText(from: number, to: number): string {
  const step = [MINUTE, SECOND].find((size) => from % size === 0 && to % size === 0) ?? 1;
  const [first, last] = [date(new Date(from)), date(new Date(to))];
  const end = first === last ? clock(to, step) : `${last}, ${clock(to, step)}`;
  return `${first}, ${clock(from, step)}${from === to ? "" : ` to ${end}`}`;
}

export function tickText(time: number, step: number): string {
  const text = clock(time, step);
  return step >= DAY || text === "00:00" ? date(new Date(time)) : text;
}
