// What Explore's panels share.
import "./panels.css";
import type { ComponentChildren } from "preact";
import { type Changes, change } from "../app/place";
import { type Range, rangeChanges } from "../app/range";

export interface PanelProps {
  /** The API's parameters for the selection, without its times. */
  query: Changes;
  range: Range;
  place: URLSearchParams;
}

/** Widened to whole milliseconds, which is what the URL holds. */
export function pick(from: number, to: number): void {
  change(rangeChanges({ from: Math.floor(from), to: Math.ceil(to) }));
}

/** What the chart below shows, and then its controls. */
export function Caption(props: { title: string; text: string; children?: ComponentChildren }) {
  return (
    <div class="panel-caption">
      <p>
        <b>{props.title}</b> {props.text}
      </p>
      {props.children}
    </div>
  );
}

interface MovesProps {
  range: Range;
  /** More buttons, before these. */
  children?: ComponentChildren;
}

export function Moves({ range: { from, to }, children }: MovesProps) {
  const length = to - from;
  const moves: [string, number, number][] = [
    ["Earlier", from - length, from],
    ["Later", to, to + length],
    ["Zoom out", from - length, to + length],
  ];
  return (
    <div class="panel-moves">
      {children}
      {moves.map(([text, start, end]) => (
        <button key={text} type="button" disabled={start < 0} onClick={() => pick(start, end)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="panel-empty">{children}</p>;
}

export const NO_TIMES =
  "These profiles don't say when each sample was taken. The agent's profiles do, and so do " +
  "recordings, JFR and OTLP.";
