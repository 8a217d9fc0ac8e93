// GET /api/v1/usage, history, heatmap and timeline: a selection followed through time.

interface Period {
  warnings: string[];
  from_ms: number;
  to_ms: number;
}

/** Steps count from the epoch, so the first may start before `from_ms`. */
export interface Steps extends Period {
  type: string;
  unit: string;
  step_seconds: number;
  times_ms: number[];
}

export interface UsageAnswer extends Steps {
  per: "second" | null;
  groups: { name: string | null; values: (number | null)[] }[];
}

type Course = Record<"rates" | "shares", (number | null)[]>;

export interface HistoryAnswer extends Steps {
  per: "second" | null;
  functions: { name: string; self: Course; total: Course }[];
  left_out: number;
}

export interface HeatmapAnswer extends Steps {
  rows: number;
  total: number;
  untimed: number;
  unit_cpu_nanoseconds: number | null;
  /** By second, and then by row. */
  cells: number[][];
}

/** A timeline's times count from its `from_ms`. */
export interface Spells {
  start_ms: number[];
  end_ms: number[];
}

export interface Thread {
  name: string;
  tid: number;
  running: Spells;
  waiting: Spells;
  samples: { time_ms: number[]; function: number[] };
}

export interface Span {
  name: string;
  kind: string;
  start_ms: number;
  end_ms: number;
  thread_id: number | null;
}

export interface TimelineAnswer extends Period {
  threads: Thread[];
  functions: string[];
  spans: Span[];
}
