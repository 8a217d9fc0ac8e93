import type { ComponentChildren } from "preact";
import type { Colour } from "./theme";

export interface Mark {
  colour: Colour;
  /** Lines of one chart should differ in this too, for those who can't tell their colours apart. */
  dash?: number[];
  filled?: boolean;
}

function Swatch({ colour, dash, filled }: Mark) {
  return (
    <svg class="chart-swatch" width="18" height="10" aria-hidden="true">
      <path
        d="M0 5h18"
        stroke-width={filled ? 10 : 2}
        stroke-dasharray={dash?.join(" ")}
        style={{ stroke: `var(--${colour})` }}
      />
    </svg>
  );
}

/** What the marks of a chart mean. */
export function Key({ marks }: { marks: (Mark & { label: string })[] }) {
  return (
    <ul class="chart-key">
      {marks.map((mark, index) => (
        <li key={index}>
          <Swatch {...mark} />
          {mark.label}
        </li>
      ))}
    </ul>
  );
}

/** One line of the values under the cursor. */
export function Value(props: { mark?: Mark; label: string; children: ComponentChildren }) {
  return (
    <p>
      {props.mark && <Swatch {...props.mark} />}
      <span>{props.label}</span> <b>{props.children}</b>
    </p>
  );
}
