// Adds filters of frames and of labels, and lists those in force.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Select, Suggestions } from "../app/fields";
import { change } from "../app/place";
import { Chips } from "./Chips";
import { FILTERS, withFilter } from "./frames";
import { FIELD_LABELS, type Offer, valuesOf } from "./selection";

const OWN_FIELDS = ["service_name", "__name__", ...Object.keys(FIELD_LABELS)];

interface Props {
  offer: Offer;
  place: URLSearchParams;
}

function NewFilter({ offer, place }: Props) {
  // A filter's name, or a label's with "=" after it.
  const [kind, setKind] = useState("focus");
  const [text, setText] = useState("");
  const isLabel = kind.endsWith("=");
  const labels = offer.labels.filter(({ name }) => !OWN_FIELDS.includes(name));
  const onSubmit = (event: Event) => {
    event.preventDefault();
    change(isLabel ? withFilter(place, "where", kind + text) : withFilter(place, kind, text));
    setText("");
  };
  return (
    <form class="new-filter" onSubmit={onSubmit}>
      <Select
        label="Filter"
        options={[...FILTERS, ...labels.map(({ name }) => [`${name}=`, `Label: ${name}`] as const)]}
        value={kind}
        onChange={setKind}
      />
      <label class="field">
        {isLabel ? "Value" : "Function or file"}
        <input
          list="label-values"
          placeholder={isLabel ? "The whole value" : "Text or regex"}
          title={FILTERS.find(([name]) => name === kind)?.[2]}
          required
          autocomplete="off"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <Suggestions id="label-values" values={isLabel ? valuesOf(offer, kind.slice(0, -1)) : []} />
      <button type="submit" class="button">
        Add
      </button>
    </form>
  );
}

function SelectorField({ applied }: { applied: string }) {
  // What is being typed lasts until the URL has another selector.
  const [draft, setDraft] = useState({ over: applied, text: applied });
  if (draft.over !== applied) {
    setDraft({ over: applied, text: applied });
  }
  return (
    <label class="field selector">
      Selector
      <input
        placeholder={'such as instance=~"web-.*"'}
        spellcheck={false}
        value={draft.text}
        onInput={(event) => setDraft({ over: applied, text: event.currentTarget.value })}
        onChange={(event) => change({ select: event.currentTarget.value })}
      />
    </label>
  );
}

export function Filters({ offer, place, children }: Props & { children: ComponentChildren }) {
  return (
    <>
      <div class="fields">
        <NewFilter offer={offer} place={place} />
        <SelectorField applied={place.get("select") ?? ""} />
        <Select
          label="Group by"
          options={[
            ["", "Function"],
            ["file", "File"],
            ["line", "Line"],
          ]}
          value={place.get("by") ?? ""}
          onChange={(by) => change({ by })}
        />
        {children}
      </div>
      <Chips label="Filters in force" kinds={[["where", "Label"], ...FILTERS]} place={place} />
    </>
  );
}
