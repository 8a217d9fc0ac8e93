// Finds the part of a long range that is worth a close look.

import { useAnswer } from "../api/client";
import type { HeatmapAnswer, UsageAnswer } from "../api/courses";
import type { Changes } from "../app/place";
import { type Range, rangeParameters } from "../app/range";
import { periodText } from "../charts/times";
import { lengthText } from "./units";

const FINEST_STEP = 10_000;
/** Fewer than the route's limit. */
const MOST_STEPS = 4000;
/** How far from its start a profile's samples are looked for. */
const PROFILE = 60_000;

/** The last of the highest. */
function highest(values: (number | null)[]): number | undefined {
  const index = values.lastIndexOf(Math.max(...values.map((value) => value ?? -Infinity)));
  return index < 0 ? undefined : index;
}

/** As near to starting at `from` as fits. */
function within(range: Range, from: number, length: number): Range {
  const start = Math.max(Math.min(from, range.to - length), range.from);
  return { from: start, to: Math.min(start + length, range.to) };
}

/**
 * The step of highest usage, if the range is longer than `length`. Undefined until it is known.
 * After a failure it is the range's end, and the panel's own question gets the message.
 */
function useBusiestStep(query: Changes, range: Range | undefined, length: number, fine: boolean) {
  const isLong = range !== undefined && range.to - range.from > length;
  const least = isLong ? Math.ceil((range.to - range.from) / MOST_STEPS / FINEST_STEP) : 1;
  const step = fine ? `${(least * FINEST_STEP) / 1000}s` : null;
  const { value, loading } = useAnswer<UsageAnswer>(
    "usage",
    isLong ? { ...query, ...rangeParameters(range), step } : null,
  );
  if (!isLong || loading) {
    return loading ? undefined : range;
  }
  const from = value?.times_ms[highest(value.groups[0]?.values ?? []) ?? -1] ?? range.to;
  return within(range, from, Math.max(1000 * (value?.step_seconds ?? 0), length));
}

/** The range if it is no longer than `length`, or else that much of it at its peak. */
export function usePeak(query: Changes, range: Range | undefined, length: number) {
  const isLong = range !== undefined && range.to - range.from > length;
  const reach = Math.max(length, PROFILE);
  const coarse = useBusiestStep(query, range, reach, false);
  const near = useBusiestStep(query, coarse, reach, true);
  // Usage counts whole profiles, so only the samples' times can place anything shorter.
  const { value, loading } = useAnswer<HeatmapAnswer>(
    "heatmap",
    isLong && near && length < PROFILE ? { ...query, ...rangeParameters(near), rows: "10" } : null,
  );
  if (range === undefined || near === undefined || loading) {
    return undefined;
  }
  if (value === undefined) {
    return within(range, near.from, length);
  }
  const tenths = value.cells.flat();
  const sums = tenths.map((_, index) =>
    tenths.slice(index, index + length / 100).reduce((sum, each) => sum + each, 0),
  );
  return within(range, (value.times_ms[0] ?? 0) + 100 * (highest(sums) ?? 0), length);
}

/** Says why a panel shows less than the range. */
export function peakRemark({ from, to }: Range): string {
  const length = lengthText(to - from);
  return `The range is too long, so this is ${length} near its peak: ${periodText(from, to)}.`;
}
