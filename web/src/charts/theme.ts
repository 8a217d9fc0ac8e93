// A canvas can't use CSS variables, so they are read each time that it is painted.

/** The variables of report.css and charts.css. */
export type Colour =
  | "panel"
  | "ink"
  | "soft"
  | "line"
  | "mute"
  | "blue"
  | "sky"
  | "red"
  | "amber"
  | "green"
  | "purple";

export type Theme = (colour: Colour) => string;

export function themeOf(element: Element): Theme {
  const style = getComputedStyle(element);
  return (colour) => style.getPropertyValue(`--${colour}`).trim();
}
