// A range of time is `span` and `to` in the URL. Without `to`, it ends where the data does.
import { DAY, HOUR, MINUTE, SECOND } from "../text/times";
import type { Changes } from "./place";
import { SHOWS_FILES } from "./served";

/** Milliseconds since the epoch. */
export interface Range {
  from: number;
  to: number;
}

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };
const LATEST = Date.UTC(2200, 0);

/** "90s" or "7d" in milliseconds; undefined for anything else. */
function parseSpan(text: string | null): number | undefined {
  const [, count, unit] = /^(\d{1,11})(ms|s|m|h|d)$/.exec(text ?? "") ?? [];
  return Number(count) * (UNITS[unit ?? ""] ?? 0) || undefined;
}

export function formatSpan(milliseconds: number): string {
  const whole = Math.max(Math.round(milliseconds), 1);
  const [unit, size] = Object.entries(UNITS)
    .reverse()
    .find(([, size]) => whole % size === 0) ?? ["ms", 1];
  return `${whole / size}${unit}`;
}

export function parseTime(text: string | null): number | undefined {
  const time = Date.parse(text ?? "");
  return time > 0 && time < LATEST ? time : undefined;
}

export function formatTime(time: number): string {
  return new Date(time).toISOString();
}

/** `data` is the extent of what there is. Without a span, the range is no longer than that. */
export function rangeOf(place: URLSearchParams, data: Range, usualSpan: number): Range {
  const to = parseTime(place.get("to")) ?? Math.floor(data.to / 1000 + 1) * 1000;
  const whole = Math.max(to - Math.floor(data.from / 1000) * 1000, 1000);
  const span = parseSpan(place.get("span")) ?? (SHOWS_FILES ? whole : Math.min(usualSpan, whole));
  return { from: Math.max(to - span, 0), to };
}

/** For the URL. */
export function rangeChanges({ from, to }: Range): Changes {
  return { span: formatSpan(to - from), to: formatTime(to) };
}

/** For the API. */
export function rangeParameters({ from, to }: Range): Changes {
  return { from: formatTime(from), to: formatTime(to) };
}
