// Values as people read them, digit for digit as src/report/text/values.c writes them.
import type { Graph } from "../api/graph";

type Unit = Pick<Graph, "unit_nanoseconds" | "unit_bytes">;
type Steps = [name: string, size: number][];

const TIMES: Steps = [
  [" ns", 1],
  [" us", 1e3],
  [" ms", 1e6],
  [" s", 1e9],
];
const SIZES: Steps = [
  [" B", 1],
  [" KiB", 2 ** 10],
  [" MiB", 2 ** 20],
  [" GiB", 2 ** 30],
  [" TiB", 2 ** 40],
];

/** Like printf's %.Nf, which rounds an exact half to even, where toFixed() rounds it up. */
function fixed(size: number, places: number): string {
  const long = size.toFixed(places + 40);
  const cut = long.slice(0, -40).replace(/\.$/, "");
  return /^50*$/.test(long.slice(-40)) && /[02468]$/.test(cut) ? cut : size.toFixed(places);
}

/** Like printf's %.3g, below 1,000. */
function threeDigits(size: number): string {
  const [mantissa, power] = size.toExponential(2).split("e");
  const exponent = Number(power);
  if (exponent < -4) {
    return `${Number(mantissa)}e-${String(-exponent).padStart(2, "0")}`;
  }
  return String(Number(fixed(size, 2 - exponent)));
}

export function figureCount(count: number): string {
  return fixed(count, 0).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 span" or "1,200 spans". */
export function counted(count: number, noun: string): string {
  return `${figureCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function inSteps(value: number, steps: Steps): string {
  const reached = steps.filter(
    ([, size], index) => index === 0 || Math.abs(value) >= 0.9995 * size,
  );
  const [name, size] = reached.at(-1) ?? ["", 1];
  const scaled = Math.abs(value) / size;
  return `${value < 0 ? "-" : ""}${scaled < 100 ? threeDigits(scaled) : figureCount(scaled)}${name}`;
}

/** "4.67 s", "-120 ms", "1.5 MiB" or "12,480". */
export function figureValue(value: number, unit: Unit): string {
  if (value !== 0 && unit.unit_nanoseconds > 0) {
    return inSteps(value * unit.unit_nanoseconds, TIMES);
  }
  if (value !== 0 && unit.unit_bytes > 0) {
    return inSteps(value * unit.unit_bytes, SIZES);
  }
  return inSteps(value, []);
}

export function figurePercent(percent: number): string {
  return `${inSteps(percent, [])}%`;
}

export function withSign(figure: string): string {
  return figure.startsWith("-") ? figure : `+${figure}`;
}

export function percentOf(value: number, total: number): number {
  return total === 0 ? 0 : (100 * value) / total;
}

// The forecast's figures, as src/report/text/figures.c writes them.

export function figureSize(cores: number): string {
  return String(Math.round(cores * 1000) / 1000);
}

export function figureCores(cores: number): string {
  return `${figureSize(cores)} core${figureSize(cores) === "1" ? "" : "s"}`;
}

export function figureNumber(size: number): string {
  const places = 3 - [0.9995, 9.995, 99.95].filter((edge) => size >= edge).length;
  return places > 0 ? fixed(size, places) : figureCount(size);
}

export function figureMoney(amount: number): string {
  return amount < 999.995 ? fixed(amount, 2) : figureCount(amount);
}
