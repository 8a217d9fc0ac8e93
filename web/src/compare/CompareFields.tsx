import { Select, TimeField } from "../app/fields";
import { change } from "../app/place";
import { formatTime } from "../app/range";
import { type Offer, type Selection, valuesOf, weightOptions } from "../explore/selection";
import { type Comparison, wayChanges, wayName, waysOf } from "./comparison";

function ComparedField({ comparison, offer }: { comparison: Comparison; offer: Offer }) {
  if ("range" in comparison) {
    const { from, to } = comparison.range;
    const text = (time: number | undefined) => (time === undefined ? null : formatTime(time));
    return comparison.way === "end" ? (
      <TimeField
        label="Compared end time"
        value={to}
        onChange={(time) => change({ compared: text(time) })}
      />
    ) : (
      <fieldset class="fields" aria-label="Compared range">
        <TimeField
          label="Compared from"
          value={from}
          onChange={(time) => change({ "compared-from": text(time), compared: text(to) })}
        />
        <TimeField
          label="Compared until"
          value={to}
          onChange={(time) => change({ "compared-from": text(from), compared: text(time) })}
        />
      </fieldset>
    );
  }
  const { way, value } = comparison;
  const values = way === "service" ? offer.services : valuesOf(offer, way);
  return (
    <Select
      label={`Compared ${wayName(way)}`}
      options={way === "weight" ? weightOptions(offer) : values}
      value={value}
      onChange={(compared) => change({ compared })}
    />
  );
}

interface Props {
  comparison: Comparison | null;
  selection: Selection;
  offer: Offer;
  place: URLSearchParams;
}

export function CompareFields({ comparison, selection, offer, place }: Props) {
  return (
    <div class="fields compare-fields">
      <Select
        label="Compare to"
        options={waysOf(selection)}
        value={comparison?.way ?? ""}
        onChange={(way) => change(wayChanges(way, selection, offer, place))}
      />
      {comparison !== null && <ComparedField comparison={comparison} offer={offer} />}
    </div>
  );
}
