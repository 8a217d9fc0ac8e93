// Which samples the URL picks, as parameters for the API.
import type { Label, Weights } from "../api/selection";
import { type ProfileType, type Service, term } from "../api/services";
import type { Changes } from "../app/place";
import { type Range, rangeOf } from "../app/range";
import { SHOWS_FILES } from "../app/served";
import { counted } from "../text/figures";
import { HOUR } from "../text/times";

/** The labels that have a field of their own. */
export const FIELD_LABELS = { zone: "Zone", version: "Version" };

export interface Selection {
  service: Service;
  /** Undefined for a service with only spans. */
  type: ProfileType | undefined;
  range: Range;
  /** Without the range. */
  query: Changes;
}

/** What the fields offer. Labels and weights are empty until the server has answered. */
export interface Offer {
  labels: Label[];
  weights: Weights["weights"];
  services: string[];
}

const USUAL_KINDS = ["process_cpu", "wall", "memory"];

function typeOf({ types }: Service, place: URLSearchParams): ProfileType | undefined {
  const name = place.get("type");
  const fitting = types.filter((type) => !name || type.name === name);
  const kind = [place.get("kind"), ...USUAL_KINDS].find((each) =>
    fitting.some((type) => type.kind === each),
  );
  const ofKind = fitting.filter((type) => kind === undefined || type.kind === kind);
  const unknown = name ? { name, kind: "", snapshot: false } : undefined;
  return ofKind.find((type) => type.name === "cpu") ?? ofKind[0] ?? unknown;
}

/** Whether two kinds of profile have a type of this name, as block and mutex have `delay`. */
export function needsKind(service: Service, type: ProfileType): boolean {
  return service.types.filter(({ name }) => name === type.name).length > 1;
}

/** Adds terms to what the user typed, which may be a whole selector or only its inside. */
function selectorWith(terms: string[], typed: string): string {
  const [, kind = "", inside = typed] = /^([\w.]*)\s*\{(.*)\}$/s.exec(typed) ?? [];
  return `${kind}{${[...terms, inside.trim()].filter(Boolean).join(",")}}`;
}

export function selectionOf(service: Service, place: URLSearchParams): Selection {
  const type = typeOf(service, place);
  const terms = [term("service_name", service.name)];
  if (type !== undefined && needsKind(service, type)) {
    terms.push(term("__name__", type.kind));
  }
  for (const label of Object.keys(FIELD_LABELS)) {
    const value = place.get(label);
    if (value) {
      terms.push(term(label, value));
    }
  }
  return {
    service,
    type,
    range: rangeOf(place, { from: service.from_ms, to: service.to_ms }, HOUR),
    query: {
      select: selectorWith(terms, place.get("select")?.trim() ?? ""),
      type: type?.name,
      weight: place.get("weight"),
      where: place.getAll("where"),
    },
  };
}

// 1.10 comes after 1.9.
const BY_NUMBERS = new Intl.Collator("en", { numeric: true });

export function valuesOf({ labels }: Offer, label: string): string[] {
  const values = labels.find(({ name }) => name === label)?.values ?? [];
  return [...values].sort(BY_NUMBERS.compare);
}

export function weightOptions({ weights }: Offer): [string, string][] {
  return [100, 50, 25, 10, 5, 1].map((percent) => {
    const count = weights.find(({ weight }) => weight === percent)?.profiles;
    const aside = count ? ` (${counted(count, "profile")})` : "";
    return percent === 100 ? ["all", `All${aside}`] : [`${percent}`, `Top ${percent}%${aside}`];
  });
}

/** A file without times has none to pick or to chart, and two files have none in common. */
export function showsTimes({ service }: Selection, place: URLSearchParams): boolean {
  return !SHOWS_FILES || (service.has_timelines && place.get("compare") !== "service");
}
