// Picks a size. It stops only at sizes that were forecast, so no figure is ever interpolated.
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Size } from "../api/forecast";
import { change } from "../app/place";
import { figureCores, figureSize } from "../text/figures";
import { type Axis, axisOf, type Pointing } from "./axis";
import type { Dress } from "./Part";
import { TextField } from "./question";

let isDragging = false;

/** A whole drag is one step for Back. */
function dragTo(cores: number): void {
  change({ cores: String(cores) }, isDragging);
  isDragging = true;
}

function release(): void {
  isDragging = false;
}

interface Props {
  /** Smallest first. */
  sizes: Size[];
  /** Undefined while a size that was typed is being forecast. */
  chosen: Size | undefined;
  /** As it is in the URL. */
  asked: string;
  advised: number | undefined;
  today: number;
  children: ComponentChildren;
}

export function Slider({ sizes, chosen, asked, advised, today, children }: Props) {
  const index = chosen === undefined ? 0 : sizes.indexOf(chosen);
  const remarkOn = (cores: number) =>
    cores === advised ? "advised" : cores === today ? "today" : undefined;
  return (
    <div class="slider">
      <TextField
        label="Cores per replica"
        hint="Any size, such as 0.8 or 800m"
        value={asked}
        onCommit={(cores) => change({ cores })}
      />
      <div class="track" style={{ "--stops": sizes.length }}>
        <input
          type="range"
          class={chosen === undefined ? "adrift" : undefined}
          aria-label="Size"
          aria-valuetext={chosen && figureCores(chosen.cores)}
          max={sizes.length - 1}
          value={index}
          onInput={(event) => dragTo(sizes[event.currentTarget.valueAsNumber]?.cores ?? today)}
          onChange={release}
          onPointerUp={release}
        />
        <ol aria-hidden="true">
          {sizes.map((size) => (
            <li
              key={size.cores}
              data-meets={String(size.meets_goals)}
              data-remark={remarkOn(size.cores)}
              data-chosen={size === chosen || undefined}
            >
              <span>{figureSize(size.cores)}</span>
            </li>
          ))}
        </ol>
      </div>
      <p role="status" data-meets={String(chosen?.meets_goals)}>
        {children}
      </p>
    </div>
  );
}

/** A drag changes only this, so the charts themselves are not drawn again. */
export const Choosing = createContext<Pick<Props, "sizes" | "chosen">>({
  sizes: [],
  chosen: undefined,
});

function Cursor({ axis, children }: { axis: Axis; children: ComponentChildren }) {
  const { sizes, chosen } = useContext(Choosing);
  const follow = (event: Pointing) =>
    dragTo(axis.nearest(event, sizes, ({ cores }) => [cores, cores]).cores);
  const share = chosen === undefined ? -1 : axis.shareOf(chosen.cores);
  return (
    <div
      class="pointable"
      onPointerDown={(event) => {
        // A finger scrolls the page, and has the slider for this.
        if (event.button === 0 && event.pointerType !== "touch") {
          event.currentTarget.setPointerCapture(event.pointerId);
          follow(event);
        }
      }}
      onPointerMove={(event) =>
        event.currentTarget.hasPointerCapture(event.pointerId) && follow(event)
      }
      onLostPointerCapture={release}
    >
      {share >= 0 && share <= 1 && <i class="cursor" style={{ left: `${100 * share}%` }} />}
      {children}
    </div>
  );
}

/** Marks the chosen size on charts against cores, and lets the pointer drag it there too. */
export const withCursor: Dress = (element, drawn) => {
  const axis = axisOf(element);
  return axis === undefined ? drawn : <Cursor axis={axis}>{drawn}</Cursor>;
};
