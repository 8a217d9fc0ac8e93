// The document of `corecast flame --json`. docs/reference/json.md describes it.

/** In place of a function's index: the root, and siblings that were merged for being thin. */
export const ALL = -1;
export const THIN = -2;

export interface Side {
  total: number;
  scale: number;
  summary: string;
}

export interface Tree {
  function: number[];
  depth: number[];
  self: number[];
  base_self?: number[];
}

export interface Functions {
  name: string[];
  package: number[];
  self: number[];
  total: number[];
  stacks: number[];
  base_self?: number[];
  base_total?: number[];
  base_stacks?: number[];
}

export interface Graph {
  warnings: string[];
  type: string;
  unit: string;
  unit_nanoseconds: number;
  unit_bytes: number;
  new: Side;
  base: Side | null;
  functions: Functions;
  highlight: number[] | null;
  callees: Tree;
  callers: Tree | null;
}
