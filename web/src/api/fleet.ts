// GET /api/v1/fleet and /api/v1/fleet/usage, as far as the page reads them.
// See docs/reference/json.md.

export interface Confidence {
  level: "low" | "medium" | "high";
  reasons: string[];
}

export interface Usage {
  mean_cores: (number | null)[];
  peak_cores: (number | null)[];
}

export interface FleetService {
  name: string;
  select: string;
  cores: number | null;
  limited: boolean | null;
  recommendation: {
    request_cores: number;
    limit_cores: number;
    saved_cores: number;
    saved_per_month: number | null;
  } | null;
  no_recommendation_reason: string | null;
  latency_cost: {
    endpoint: string;
    p99_today_ms: number;
    p99_ms: number;
    p99_high_ms: number;
  } | null;
  confidence: Confidence | null;
  warnings: string[];
  mean_replicas: number | null;
  mean_cores: number | null;
  peak_cores: number | null;
  usage: Usage | null;
}

export interface Fleet {
  warnings: string[];
  services: FleetService[];
}
