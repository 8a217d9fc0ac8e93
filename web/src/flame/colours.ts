// What colour a block is. src/report/flame/svg.c has the same light palette and steps.
import { percentOf } from "../text/figures";
import { changeOf, type Difference } from "./changes";
import { type Layout, ROOT } from "./layout";

export type Colouring = "name" | "total" | "self" | Difference;

/** The percentages of the total at which a colour gets stronger. */
export const STEPS = [0.25, 1, 2.5, 5, 10, 20];

// Blue against vermilion, which all common kinds of colour blindness can tell apart.
export const MORE_HUE = 10;
export const LESS_HUE = 208;
export const HEAT_HUE = 36;

/** Opacities that tell neighbours of one package apart. */
const SHADES = ["ff", "e6", "cc"];

/** Made once, since a canvas is quicker with a string that it has seen. */
function shaded(colours: string): string[][] {
  return colours.split(" ").map((colour) => SHADES.map((shade) => colour + shade));
}

export interface Palette {
  ink: string;
  faintInk: string;
  neutral: string;
  faint: string;
  thin: string;
  /** A step runs from 0, which is neutral, to the number of STEPS. */
  ramp(hue: number, step: number): string;
  /** Of about one lightness, so that none looks more important. Each has its SHADES. */
  packages: string[][];
}

export const LIGHT: Palette = {
  ink: "#14191f",
  faintInk: "#5a6470",
  neutral: "#dcdfe2",
  faint: "#eff0f1",
  thin: "#e6e8ea",
  ramp: (hue, step) =>
    step === 0 ? LIGHT.neutral : `hsl(${hue} ${34 + 10 * step}% ${91 - 4 * step}%)`,
  packages: shaded(
    "#a5cdef #f2bf96 #a1d4c1 #e9d38f #c6bee5 #e8b2a7 #a4d8e2 #e4bed2 #bfd8a7 #acbde9",
  ),
};

export const DARK: Palette = {
  ink: "#f6f8fa",
  faintInk: "#9ba6b2",
  neutral: "#363e48",
  faint: "#1f252d",
  thin: "#272e37",
  ramp: (hue, step) => {
    const climb = hue === HEAT_HUE ? 1.4 : 2.8; // amber is brighter to the eye
    return step === 0 ? DARK.neutral : `hsl(${hue} ${10 + 13 * step}% ${25 + climb * step}%)`;
  },
  packages: shaded(
    "#335979 #7a4c22 #2c6150 #6b5f35 #554c6f #704138 #2f646d #6e4c5f #4d6336 #3d4b73",
  ),
};

function stepOf(percent: number): number {
  return STEPS.filter((step) => Math.abs(percent) >= step).length;
}

function differenceOf(layout: Layout, block: number, kind: Difference): number {
  const change = changeOf(layout.graph, layout.total(block, 0), layout.total(block, 1));
  if (kind === "relative") {
    return change.diff_pct;
  }
  const whole = changeOf(layout.graph, layout.total(ROOT, 0), layout.total(ROOT, 1));
  return percentOf(change.diff, (Math.abs(whole.new) + Math.abs(whole.base)) / 2);
}

export function colourOf(
  layout: Layout,
  block: number,
  colouring: Colouring,
  palette: Palette,
): string {
  if (colouring === "absolute" || colouring === "relative") {
    const percent = differenceOf(layout, block, colouring);
    return palette.ramp(percent > 0 ? MORE_HUE : LESS_HUE, stepOf(percent));
  }
  const index = layout.functionOf(block);
  const functions = layout.graph.functions;
  if (index < 0) {
    return palette.neutral;
  }
  if (colouring === "name") {
    const shades = palette.packages[(functions.package[index] ?? 0) % palette.packages.length];
    return shades?.[layout.name(block).length % SHADES.length] ?? palette.neutral;
  }
  const value = functions[colouring][index] ?? 0;
  return palette.ramp(HEAT_HUE, stepOf(percentOf(value, layout.graph.new.total)));
}
