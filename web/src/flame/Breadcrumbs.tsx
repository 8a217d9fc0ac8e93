import { labelOf } from "../text/names";
import { type Layout, ROOT } from "./layout";

const MOST_CRUMBS = 3;

interface Props {
  layout: Layout;
  zoom: number;
  picked: number | null;
  onZoom(block: number): void;
}

/** The way from the root to the zoomed block, without its middle if it is long. */
export function Breadcrumbs({ layout, zoom, picked, onZoom }: Props) {
  if (zoom === ROOT && picked !== null) {
    return (
      <p class="flame-crumbs">
        <b>{labelOf(layout.names[picked] ?? "", 100)}</b>
      </p>
    );
  }
  if (zoom === ROOT) {
    return (
      <p class="flame-crumbs">
        {layout.graph.callers !== null &&
          "Callers are above the outlined focus, and callees below. "}
        Click a block to zoom in.
      </p>
    );
  }
  const path: number[] = [];
  let above = zoom;
  for (; above !== ROOT && path.length < MOST_CRUMBS; above = layout.parent(above)) {
    path.unshift(above);
  }
  return (
    <nav class="flame-crumbs" aria-label="Zoom">
      <button type="button" class="link" onClick={() => onZoom(ROOT)}>
        Reset zoom
      </button>
      {above !== ROOT && <span class="crumb">…</span>}
      {path.map((block) => (
        <button
          key={block}
          type="button"
          class="crumb"
          aria-current={block === zoom}
          onClick={() => onZoom(block)}
        >
          {labelOf(layout.name(block), 44)}
        </button>
      ))}
    </nav>
  );
}
