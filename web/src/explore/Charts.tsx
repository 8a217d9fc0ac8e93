// The chart over time that is above the flame graph, and the tabs that choose it.
import { useMemo } from "preact/hooks";
import { Link } from "../app/Link";
import { addressWith, changed } from "../app/place";
import { Heatmap } from "../panels/Heatmap";
import { History } from "../panels/History";
import { Timeline } from "../panels/Timeline";
import { Usage } from "../panels/Usage";
import { Chips } from "./Chips";
import type { Selection } from "./selection";

const USAGE = { name: "", title: "Usage", Panel: Usage };
const CHARTS = [
  USAGE,
  { name: "history", title: "History", Panel: History },
  { name: "heatmap", title: "Heatmap", Panel: Heatmap },
  { name: "timeline", title: "Timeline", Panel: Timeline },
];

export function Charts({ selection, place }: { selection: Selection; place: URLSearchParams }) {
  const { query, range } = selection;
  const chart = CHARTS.find(({ name }) => name === place.get("chart")) ?? USAGE;
  // A zoom or a search in the graph mustn't wait for a chart to be drawn again.
  const settings = `${changed(place, { zoom: null, search: null, picked: null })}`;
  const panel = useMemo(
    () => <chart.Panel query={query} range={range} place={place} />,
    [settings, range.from, range.to],
  );
  return (
    <>
      <nav class="tabs chart-tabs" aria-label="Charts">
        {CHARTS.map(({ name, title }) => (
          <Link key={name} to={addressWith({ chart: name })} current={name === chart.name}>
            {title}
          </Link>
        ))}
      </nav>
      {chart.name === "history" && (
        <Chips label="Functions followed" kinds={[["function", "History of"]]} place={place} />
      )}
      {panel}
    </>
  );
}
