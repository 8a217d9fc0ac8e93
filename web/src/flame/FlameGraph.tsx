// The graph itself: a canvas of the window's size at most, that stays put while the rows scroll.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useMedia } from "../controls/media";
import { blockAfterKey } from "./keys";
import { ROOT } from "./layout";
import { edgesOf, paint, ROW_HEIGHT, type Scene } from "./paint";
import { Tooltip } from "./Tooltip";

interface Props extends Omit<Scene, "width"> {
  onZoom(block: number): void;
  /** More for a block's tooltip. */
  remark?(block: number): ComponentChildren;
}

interface Pointer {
  block: number;
  x: number;
  y: number;
  isByKey: boolean;
}

function useSize(element: { current: HTMLElement | null }) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const box = element.current;
    if (box === null) {
      return;
    }
    const measure = () => setSize({ width: box.clientWidth, height: box.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(box);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return size;
}

export function FlameGraph({ layout, zoom, marks, colouring, palette, onZoom, remark }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointer] = useState<Pointer | null>(null);
  const pointer = pointed !== null && pointed.block < layout.count ? pointed : null;
  const { width, height } = useSize(scroller);
  const ratio = window.devicePixelRatio;
  useMedia(`(resolution: ${ratio}dppx)`);
  const scene = useMemo(
    () => ({ layout, zoom, marks, colouring, palette, width }),
    [layout, zoom, marks, colouring, palette, width],
  );

  const draw = () => {
    const box = scroller.current;
    if (canvas.current !== null && box !== null) {
      paint(canvas.current, scene, box.scrollTop, height);
    }
  };
  const reveal = (block: number, margin: number) => {
    const box = scroller.current;
    const top = layout.row(block) * ROW_HEIGHT;
    if (
      box !== null &&
      (top < box.scrollTop || top + ROW_HEIGHT > box.scrollTop + box.clientHeight)
    ) {
      const isAbove = top < box.scrollTop;
      box.scrollTop = isAbove ? top - margin : top + ROW_HEIGHT + margin - box.clientHeight;
    }
  };
  useLayoutEffect(() => {
    const box = scroller.current;
    box?.scrollTo(0, layout.rootRow * ROW_HEIGHT - box.clientHeight / 2);
  }, [layout]);
  useLayoutEffect(() => reveal(zoom, (scroller.current?.clientHeight ?? 0) / 2), [layout, zoom]);
  useLayoutEffect(draw, [scene, height, ratio]);

  const blockUnder = (event: MouseEvent) => {
    const box = canvas.current?.getBoundingClientRect() ?? new DOMRect();
    const y = event.clientY - box.top + (scroller.current?.scrollTop ?? 0);
    const row = Math.floor(y / ROW_HEIGHT);
    const frame = layout.frameOf(row, zoom);
    const share = (event.clientX - box.left + 0.5) / width;
    return share < 1 ? layout.blockAt(row, layout.left(frame) + share * layout.width(frame)) : null;
  };
  const onMouseMove = (event: MouseEvent) => {
    const block = blockUnder(event);
    setPointer(
      block === null ? null : { block, x: event.clientX, y: event.clientY, isByKey: false },
    );
  };
  const pointByKey = (block: number, zoomed: number) => {
    reveal(block, 0);
    const box = canvas.current?.getBoundingClientRect() ?? new DOMRect();
    const y = (layout.row(block) + 0.5) * ROW_HEIGHT - (scroller.current?.scrollTop ?? 0);
    const [left] = edgesOf({ ...scene, zoom: zoomed }, block);
    setPointer({ block, x: box.left + left, y: box.top + y, isByKey: true });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const from = pointer?.block ?? zoom;
    const next = blockAfterKey(layout, zoom, from, event.key);
    if (event.altKey || event.ctrlKey || event.metaKey) {
      return;
    }
    if (next !== null) {
      pointByKey(next, zoom);
    } else if (event.key === "Enter" || event.key === " ") {
      onZoom(from);
      pointByKey(from, from);
    } else if (event.key === "Escape") {
      onZoom(ROOT);
      setPointer(null);
    } else {
      return;
    }
    event.preventDefault();
  };

  const [left, right] = edgesOf(scene, pointer?.block ?? ROOT);
  return (
    <div class="flame-graph">
      <div
        class="flame-rows"
        ref={scroller}
        role="application"
        aria-label="Flame graph. Arrow keys move, Enter zooms in, and Escape zooms out."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys
        tabIndex={0}
        onScroll={() => {
          draw();
          setPointer((last) => (last?.isByKey ? last : null));
        }}
        onMouseMove={onMouseMove}
        onMouseLeave={() => setPointer(null)}
        onBlur={() => setPointer(null)}
        onClick={(event) => onZoom(blockUnder(event) ?? zoom)}
        onKeyDown={onKeyDown}
      >
        <div
          style={{ height: `${layout.rowCount * ROW_HEIGHT}px`, cursor: pointer ? "pointer" : "" }}
        >
          <canvas ref={canvas} style={{ width: `${width}px`, height: `${height}px` }} />
          {pointer && (
            <div
              class="flame-cursor"
              style={{
                top: `${layout.row(pointer.block) * ROW_HEIGHT}px`,
                left: `${left}px`,
                width: `${Math.max(right - left - 1, 1)}px`,
                height: `${ROW_HEIGHT - 1}px`,
              }}
            />
          )}
        </div>
      </div>
      <div aria-live={pointer?.isByKey === false ? "off" : "polite"}>
        {pointer && (
          <Tooltip layout={layout} block={pointer.block} x={pointer.x} y={pointer.y}>
            {remark?.(pointer.block)}
          </Tooltip>
        )}
      </div>
    </div>
  );
}
