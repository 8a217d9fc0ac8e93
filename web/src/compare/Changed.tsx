// Names what changed beyond chance. The list may have it far down, as a caller has no self.
import type { Diff, DiffFunction, TestedChange } from "../api/diff";
import { change } from "../app/place";
import { figureCount, figurePercent, withSign } from "../text/figures";
import { labelOf, visible } from "../text/names";

const MOST_NAMED = 5;

function growthText(part: TestedChange): string {
  return part.base === 0 ? "new" : withSign(figurePercent((100 * part.diff) / Math.abs(part.base)));
}

export function Changed({ diff }: { diff: Diff }) {
  const partOf = ({ self, total }: DiffFunction) => (total.significant ? total : self);
  const size = (each: DiffFunction) => Math.abs(partOf(each).diff);
  const changed = diff.functions
    .filter((each) => partOf(each).significant)
    .sort((a, b) => size(b) - size(a));
  return changed.length === 0 ? null : (
    <p class="changed">
      {changed.slice(0, MOST_NAMED).map((each) => (
        <span key={each.name}>
          <button
            type="button"
            class="link"
            title="Show it in the graph"
            onClick={() => change({ picked: each.name, zoom: null })}
          >
            {labelOf(visible(each.name), 40)}
          </button>{" "}
          {each.total.significant ? "total" : "self"}
          {diff.mode === "relative" && " share"} {growthText(partOf(each))}
        </span>
      ))}
      {changed.length > MOST_NAMED && (
        <span>
          and {figureCount(changed.length - MOST_NAMED)} more. To list all, set Noise to Hide.
        </span>
      )}
    </p>
  );
}
