import { change } from "../app/place";
import { shortened, visible } from "../text/names";
import { readable } from "../text/patterns";

interface Props {
  label: string;
  kinds: [parameter: string, title: string, hint?: string][];
  place: URLSearchParams;
}

/** The values that the URL has for some parameters, each with a button that takes it out. */
export function Chips({ label, kinds, place }: Props) {
  const chips = kinds.flatMap(([name, title]) =>
    place.getAll(name).map((value) => {
      const text = shortened(visible(readable(value)), 80);
      const others = place.getAll(name).filter((other) => other !== value);
      return (
        <li key={`${name} ${value}`}>
          {title} <b>{text}</b>
          <button
            type="button"
            aria-label={`Remove ${title} ${text}`}
            onClick={() => change({ [name]: others })}
          >
            ×
          </button>
        </li>
      );
    }),
  );
  return chips.length === 0 ? null : (
    <ul class="chips" aria-label={label}>
      {chips}
    </ul>
  );
}
