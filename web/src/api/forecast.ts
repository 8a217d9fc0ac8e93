// GET /api/v1/forecast?format=parts, as far as the page reads it. See docs/reference/json.md.
import type { Confidence } from "./fleet";

/** One size that was forecast. `tiles`, `endpoints` and `change` are markup, and may be empty. */
export interface Size {
  cores: number;
  meets_goals: boolean | null;
  outcome: string;
  /** What a restart at this size does to the collector, if it changes it. */
  cliff: string | null;
  tiles: string;
  endpoints: string;
  change: string;
}

type Section =
  | "headline"
  | "facts"
  | "warnings"
  | "latency"
  | "sizes"
  | "windows"
  | "usage"
  | "concurrency"
  | "stacks"
  | "evidence";

export interface Recorded {
  cores: number;
  endpoints: { name: string }[];
  windows: unknown[];
  bursts: { above_cores: number };
  usage: { step_seconds: number; cores: number[] }[];
  usage_source: {
    select: string;
    stretches: { offset_seconds: number; from: string; to: string }[];
  } | null;
}

export interface Forecast {
  recommendation: { limit_cores: number } | null;
  no_recommendation_reason: string | null;
  range: { confidence: Confidence | null };
  options: { replicas: number; traffic: number };
  recorded: Recorded;
  parts: Record<Section, string> & { by_size: Size[] };
}
