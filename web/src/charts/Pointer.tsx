// What lies over a plot: the cursor, its values and the range being picked, by pointer or by keys.
import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";

export type Extent = [from: number, to: number];

/** Rows count from the top. */
export interface Cell {
  column: number;
  row: number;
}

/** The plot as a grid. A chart of lines has one row, and a column for each point. */
export interface Grid {
  /** The accessible name. */
  label: string;
  /** In milliseconds since the epoch. */
  x: Extent;
  /** Where each column starts, and then where the last ends. */
  edges: number[];
  rows?: number;
  /** Whether a range runs down each column and on to the next, as a selection of text does. */
  wraps?: boolean;
  describe(cell: Cell): ComponentChildren;
  /** Both cells are in the range, and the first is the earlier. */
  onRange(first: Cell, last: Cell): void;
  onPick?(cell: Cell): void;
}

/** Fewer pixels than this are a click. */
const DRAG = 4;

const clamp = (value: number, count: number) => Math.max(0, Math.min(value, count - 1));

function ordered(one: Cell, other: Cell): [Cell, Cell] {
  return (one.column - other.column || one.row - other.row) <= 0 ? [one, other] : [other, one];
}

export function Pointer({ label, x, edges, rows = 1, wraps, describe, onRange, onPick }: Grid) {
  const columns = edges.length - 1;
  const [held, setCursor] = useState<Cell>();
  const [anchor, setAnchor] = useState<Cell>();
  const [pressedAt, setPressedAt] = useState<[x: number, y: number]>();
  const help = useId();
  const cursor = held && held.column < columns && held.row < rows ? held : undefined;

  function cellAt(event: PointerEvent): Cell {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const value = x[0] + ((event.clientX - box.left) / box.width) * (x[1] - x[0]);
    const after = edges.findIndex((edge) => edge > value);
    return {
      column: clamp(after < 0 ? columns : after - 1, columns),
      row: clamp(Math.floor(((event.clientY - box.top) / box.height) * rows), rows),
    };
  }

  function cancel() {
    setAnchor(undefined);
    setPressedAt(undefined);
  }

  function leave() {
    cancel();
    setCursor(undefined);
  }

  function finish(cell: Cell, start: Cell | undefined) {
    cancel();
    if (start !== undefined) {
      setCursor(undefined);
      onRange(...ordered(start, cell));
    } else {
      onPick?.(cell);
    }
  }

  function press(event: PointerEvent) {
    if (event.button === 0) {
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      setPressedAt([event.clientX, event.clientY]);
      setCursor(cellAt(event));
      setAnchor(cellAt(event));
    }
  }

  function release(event: PointerEvent) {
    if (pressedAt !== undefined) {
      const down = wraps ? event.clientY - pressedAt[1] : 0;
      const dragged = Math.hypot(event.clientX - pressedAt[0], down) >= DRAG;
      finish(cellAt(event), dragged ? anchor : undefined);
    }
  }

  function key(event: KeyboardEvent) {
    const page = Math.ceil(columns / 10);
    const moves: Record<string, [number, number]> = {
      ArrowLeft: [-1, 0],
      ArrowRight: [1, 0],
      PageUp: [-page, 0],
      PageDown: [page, 0],
      Home: [-columns, 0],
      End: [columns, 0],
      ...(rows > 1 && { ArrowUp: [0, -1], ArrowDown: [0, 1] }),
    };
    const move = moves[event.key];
    const from = cursor ?? { column: 0, row: 0 };
    if (move !== undefined && !event.altKey && !event.metaKey) {
      setAnchor(event.shiftKey ? (anchor ?? from) : undefined);
      setCursor({
        column: clamp(from.column + move[0], columns),
        row: clamp(from.row + move[1], rows),
      });
    } else if (event.key === "Enter" && cursor !== undefined) {
      finish(cursor, anchor);
    } else if (event.key === "Escape") {
      leave();
    } else {
      return;
    }
    event.preventDefault();
  }

  const across = (column: number) =>
    Math.max(0, Math.min((100 * ((edges[column] ?? 0) - x[0])) / (x[1] - x[0]), 100));
  const box = (first: Cell, last: Cell) => ({
    left: `${across(first.column)}%`,
    width: `${across(last.column + 1) - across(first.column)}%`,
    top: `${(100 * first.row) / rows}%`,
    height: `${(100 * (last.row + 1 - first.row)) / rows}%`,
  });

  function selection(first: Cell, last: Cell) {
    const top = (column: number) => ({ column, row: 0 });
    const bottom = (column: number) => ({ column, row: rows - 1 });
    if (!wraps) {
      return [box(top(first.column), bottom(last.column))];
    }
    return first.column === last.column
      ? [box(first, last)]
      : [
          box(first, bottom(first.column)),
          box(top(first.column + 1), bottom(last.column - 1)),
          box(top(last.column), last),
        ];
  }

  return (
    <div
      class="chart-pointer"
      role="application"
      aria-roledescription="chart"
      aria-label={label}
      aria-describedby={help}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys, as its role says
      tabIndex={0}
      onPointerDown={press}
      onPointerMove={(event) => setCursor(cellAt(event))}
      onPointerUp={release}
      onPointerCancel={leave}
      onPointerLeave={(event) => event.pointerType === "touch" || leave()}
      onFocus={() => setCursor((before) => before ?? { column: 0, row: 0 })}
      onBlur={leave}
      onKeyDown={key}
    >
      {cursor &&
        anchor &&
        selection(...ordered(anchor, cursor)).map((style, index) => (
          <div key={index} class="chart-selection" style={style} />
        ))}
      {cursor && <div class="chart-cursor" data-cell={rows > 1} style={box(cursor, cursor)} />}
      <div role="status">
        {cursor && (
          <div
            class="chart-values"
            style={{
              top: `${(100 * cursor.row) / rows}%`,
              translate: `0 ${(-100 * cursor.row) / rows}%`,
              ...(across(cursor.column) + across(cursor.column + 1) < 100
                ? { left: `${Math.min(across(cursor.column + 1), 55)}%` }
                : { right: `${Math.min(100 - across(cursor.column), 55)}%` }),
            }}
          >
            {describe(cursor)}
          </div>
        )}
      </div>
      <span id={help} class="chart-keys">
        Arrow keys move; with Shift they mark a range; Enter picks.
      </span>
    </div>
  );
}
