// Where the arrow keys lead.
import { type Layout, ROOT } from "./layout";

/** The blocks of a row that lie across another block. */
function blocksAcross(layout: Layout, row: number, across: number): Int32Array {
  const blocks = layout.blocksOf(row);
  const margin = Math.min(1e-12, layout.width(across) / 4); // for rounding errors
  const start = layout.seek(blocks, layout.left(across) + margin);
  const right = layout.left(across) + layout.width(across) - margin;
  const end = layout.seek(blocks, right);
  return blocks.subarray(start, layout.left(blocks[end] ?? ROOT) < right ? end + 1 : end);
}

function vertical(layout: Layout, zoom: number, from: number, step: number): number {
  if (from !== ROOT && layout.isCaller(from) === step > 0) {
    return layout.parent(from);
  }
  const row = layout.row(from) + step;
  const frame = layout.frameOf(row, zoom);
  const narrower = layout.width(frame) < layout.width(from) ? frame : from;
  let widest = from;
  for (const block of blocksAcross(layout, row, narrower)) {
    widest = widest === from || layout.width(block) > layout.width(widest) ? block : widest;
  }
  return widest;
}

function horizontal(layout: Layout, zoom: number, from: number, step: number): number {
  const row = layout.row(from);
  const blocks = blocksAcross(layout, row, layout.frameOf(row, zoom));
  return blocks[blocks.indexOf(from) + step] ?? from;
}

/** Null for a key that isn't an arrow. Away from the root, it goes to the widest block. */
export function blockAfterKey(
  layout: Layout,
  zoom: number,
  from: number,
  key: string,
): number | null {
  if (key === "ArrowUp" || key === "ArrowDown") {
    return vertical(layout, zoom, from, key === "ArrowUp" ? -1 : 1);
  }
  if (key === "ArrowLeft" || key === "ArrowRight") {
    return horizontal(layout, zoom, from, key === "ArrowLeft" ? -1 : 1);
  }
  return null;
}
