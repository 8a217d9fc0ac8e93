// GET /api/v1/labels, weights and series: what a selection can be narrowed by.

export interface Label {
  name: string;
  values: string[];
}

export interface Labels {
  labels: Label[];
}

export interface Weights {
  /** The first is 100, for all profiles. */
  weights: { weight: number; profiles: number }[];
}

export interface Series {
  series: { labels: Record<string, string>; has_timelines: boolean }[];
}
