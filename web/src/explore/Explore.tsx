// One service's profiles: the fields that select them, a chart over time, and the flame graph.
import { useAnswer } from "../api/client";
import type { Graph } from "../api/graph";
import type { Labels, Weights } from "../api/selection";
import { type Service, selectorOf } from "../api/services";
import { Answer, Warnings } from "../app/Answer";
import { Link } from "../app/Link";
import { addressOf } from "../app/place";
import { rangeParameters } from "../app/range";
import type { ViewProps } from "../app/view";
import { Compare, type GraphedDiff } from "../compare/Compare";
import { CompareFields } from "../compare/CompareFields";
import { comparisonOf, comparisonParameters, withComparedTimes } from "../compare/comparison";
import { visible } from "../text/names";
import { Charts } from "./Charts";
import { Download } from "./Download";
import { Filters } from "./Filters";
import { filtersOf } from "./frames";
import { PlacedFlame } from "./PlacedFlame";
import { SelectionFields } from "./SelectionFields";
import { selectionOf, showsTimes } from "./selection";
import "./explore.css";

function ServiceProfiles({ services, service, place }: ViewProps & { service: Service }) {
  const selection = selectionOf(withComparedTimes(service, services, place), place);
  const comparison = comparisonOf(selection, place);
  const times = rangeParameters(selection.range);
  const stacks = { ...selection.query, ...times, ...filtersOf(place) };
  const base = comparison && comparisonParameters(comparison);

  const graph = useAnswer<Graph>("flame", comparison === null ? stacks : null);
  const diff = useAnswer<GraphedDiff>(
    "diff",
    base && { ...stacks, ...base, mode: place.get("mode"), graph: "true" },
  );
  const labels = useAnswer<Labels>("labels", { select: selectorOf(service), ...times });
  const weights = useAnswer<Weights>("weights", { ...selection.query, ...times, weight: null });
  const offer = {
    labels: labels.value?.labels ?? [],
    weights: weights.value?.weights ?? [],
    services: services.map(({ name }) => name),
  };

  return (
    <div class="explore">
      <h1>{`Profiles of ${visible(service.name)}`}</h1>
      <div class="fields">
        <SelectionFields services={services} selection={selection} offer={offer} place={place} />
        <CompareFields comparison={comparison} selection={selection} offer={offer} place={place} />
      </div>
      <Filters offer={offer} place={place}>
        <Download selection={selection} />
      </Filters>
      {showsTimes(selection, place) && <Charts selection={selection} place={place} />}
      {comparison === null ? (
        <Answer of={graph} waiting="Adding up the stacks…">
          {(value) => (
            <>
              <p class="finding">
                <b>{visible(value.new.summary)}</b>
              </p>
              <Warnings warnings={value.warnings} />
              <PlacedFlame graph={value} diff={null} place={place} />
            </>
          )}
        </Answer>
      ) : (
        <Compare asking={diff} comparison={comparison} selection={selection} place={place} />
      )}
    </div>
  );
}

export function Explore({ services, service, place }: ViewProps) {
  return service === undefined ? (
    <>
      <h1>Explore</h1>
      <p class="flame-empty">
        There are no profiles yet. <Link to={addressOf("fleet")}>See how to send the first.</Link>
      </p>
    </>
  ) : (
    <ServiceProfiles key={service.name} services={services} service={service} place={place} />
  );
}
