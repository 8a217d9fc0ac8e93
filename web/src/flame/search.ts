// Which functions are marked, and how much of the graph they cover.
import { counted, figurePercent, percentOf } from "../text/figures";
import type { Findings } from "./columns";
import { type Layout, ROOT } from "./layout";

/** By function: 1 if it is marked. */
export type Marks = Uint8Array;

// A repeated group with a repeat or a choice in it can take for ever, and nothing can stop it.
const NESTED_REPEAT = /[*+?|}].*\)[*+{]/s;

function expressionOf(text: string): RegExp | null {
  try {
    return NESTED_REPEAT.test(text) ? null : new RegExp(text, "i");
  } catch {
    return null;
  }
}

/** As on the command line, a name matches if it holds the text, or if the text as a regular
 * expression matches it. Here, case doesn't count. */
export function marksOfSearch(layout: Layout, text: string): Marks {
  const lower = text.toLowerCase();
  const expression = expressionOf(text);
  const matches = (name: string) => name.toLowerCase().includes(lower) || expression?.test(name);
  return Uint8Array.from(layout.names, (name) => (matches(name) ? 1 : 0));
}

export function marksOfFunctions(layout: Layout, functions: number[]): Marks {
  const marks = new Uint8Array(layout.names.length);
  for (const index of functions) {
    marks[index] = 1;
  }
  return marks;
}

/** The functions that changed beyond noise, among the marked ones if there are marks. */
export function marksOfChanges(findings: Findings, among: Marks | null): Marks {
  return Uint8Array.from(findings, (finding, index) =>
    finding?.self.significant || finding?.total.significant ? (among?.[index] ?? 1) : 0,
  );
}

/** The share of the stacks that have a marked frame among these blocks. Each counts once. */
function coverage(layout: Layout, marks: Marks, first: number, end: number): string {
  const covered = new Uint8Array(layout.count);
  let now = 0;
  let base = 0;
  for (let block = first; block < end; block++) {
    if (covered[layout.parent(block)]) {
      covered[block] = 1;
    } else if (marks[layout.functionOf(block)]) {
      covered[block] = 1;
      now += layout.total(block, 0);
      base += layout.total(block, 1);
    }
  }
  const share = figurePercent(percentOf(now, layout.total(ROOT, 0)));
  const baseShare = figurePercent(percentOf(base, layout.total(ROOT, 1)));
  return layout.graph.base === null ? share : `${share} vs ${baseShare}`;
}

export function describeMarks(layout: Layout, marks: Marks): string {
  const count = marks.reduce((sum, mark) => sum + mark, 0);
  if (count === 0) {
    return "No function matches";
  }
  const functions = counted(count, "function");
  if (layout.graph.callers === null || marks[layout.functionOf(ROOT)]) {
    return `${functions}, ${coverage(layout, marks, ROOT, layout.firstCaller)} of the total`;
  }
  const above = coverage(layout, marks, layout.firstCaller, layout.count);
  const below = coverage(layout, marks, ROOT, layout.firstCaller);
  return `${functions}, ${above} of callers, ${below} of callees`;
}
