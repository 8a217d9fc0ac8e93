import { figureValue } from "../text/figures";
import { visible } from "../text/names";
import { DAY, HOUR, MINUTE } from "../text/times";

// The names that src/profile/value_type.c knows.
const NANOSECONDS: [RegExp, number][] = [
  [/^(nanoseconds?|ns)$/, 1],
  [/^(microseconds?|us)$/, 1e3],
  [/^(milliseconds?|ms)$/, 1e6],
  [/^(seconds?|s)$/, 1e9],
];
const BYTES: [RegExp, number][] = [
  [/^(bytes?|By)$/, 1],
  [/^kilobytes$/, 2 ** 10],
  [/^megabytes$/, 2 ** 20],
];

export function unitOf(name: string) {
  const size = (units: [RegExp, number][]) => units.find(([names]) => names.test(name))?.[1] ?? 0;
  return { unit_nanoseconds: size(NANOSECONDS), unit_bytes: size(BYTES) };
}

export function figureIn(value: number, unit: string, per: "second" | null = null): string {
  return figureValue(value, unitOf(unit)) + (per === null || value === 0 ? "" : "/s");
}

export function typeText(type: string): string {
  return type === "cpu" ? "CPU time" : visible(type);
}

export function figureLength(milliseconds: number): string {
  return figureIn(milliseconds, "ms");
}

/** "5 min", of a step or a window. */
export function lengthText(milliseconds: number): string {
  const sizes = { d: DAY, h: HOUR, min: MINUTE };
  const whole = Object.entries(sizes).find(([, size]) => milliseconds % size === 0);
  return whole ? `${milliseconds / whole[1]} ${whole[0]}` : figureLength(milliseconds);
}
