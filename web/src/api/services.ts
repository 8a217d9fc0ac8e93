// GET /api/v1/services

export interface ProfileType {
  name: string;
  kind: string;
  snapshot: boolean;
}

export interface Service {
  name: string;
  types: ProfileType[];
  from_ms: number;
  to_ms: number;
  has_timelines: boolean;
  has_spans: boolean;
}

export interface Services {
  warnings: string[];
  services: Service[];
}

/** One term of a selector. JSON's escapes are a selector's too. */
export function term(label: string, value: string): string {
  return `${label}=${JSON.stringify(value)}`;
}

export function selectorOf(service: Service): string {
  return `{${term("service_name", service.name)}}`;
}
