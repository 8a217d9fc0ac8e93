import type { ProfileType, Service } from "../api/services";
import { RangeFields, Select, ServiceField } from "../app/fields";
import { change } from "../app/place";
import { SHOWS_FILES } from "../app/served";
import {
  FIELD_LABELS,
  needsKind,
  type Offer,
  type Selection,
  showsTimes,
  valuesOf,
  weightOptions,
} from "./selection";

const TYPE_TITLES = new Map([
  ["cpu", "CPU time"],
  ["wall", "Wall time"],
  ["samples", "Samples"],
  ["inuse_space", "Heap in use"],
  ["inuse_objects", "Objects in use"],
  ["alloc_space", "Allocated bytes"],
  ["alloc_objects", "Allocated objects"],
]);

function TypeField({ service, type }: Selection) {
  const titleOf = (each: ProfileType) =>
    `${TYPE_TITLES.get(each.name) ?? each.name}${needsKind(service, each) ? ` (${each.kind})` : ""}`;
  const onChange = (title: string) => {
    const chosen = service.types.find((each) => titleOf(each) === title);
    const kind = chosen && needsKind(service, chosen) ? chosen.kind : null;
    change({ type: chosen?.name, kind, mode: null });
  };
  return (
    <Select
      label="Profile type"
      options={service.types.map(titleOf)}
      value={type === undefined ? "None" : titleOf(type)}
      onChange={onChange}
    />
  );
}

interface Props {
  services: Service[];
  selection: Selection;
  offer: Offer;
  place: URLSearchParams;
}

export function SelectionFields({ services, selection, offer, place }: Props) {
  return (
    <>
      <ServiceField view="explore" services={services} service={selection.service} />
      <TypeField {...selection} />
      {showsTimes(selection, place) && <RangeFields range={selection.range} />}
      {!SHOWS_FILES && <SeriesFields offer={offer} place={place} />}
    </>
  );
}

function SeriesFields({ offer, place }: Pick<Props, "offer" | "place">) {
  return (
    <>
      {Object.entries(FIELD_LABELS).map(([label, title]) => (
        <Select
          key={label}
          label={title}
          options={[["", "All"], ...valuesOf(offer, label)]}
          value={place.get(label) ?? ""}
          onChange={(value) => change({ [label]: value })}
        />
      ))}
      <Select
        label="Weight"
        options={weightOptions(offer)}
        value={place.get("weight") || "all"}
        onChange={(weight) => change({ weight: weight === "all" ? null : weight })}
      />
    </>
  );
}
