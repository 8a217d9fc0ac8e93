// One service's forecast: the report's own sections, with controls around them.
import { urlOf, useAnswer } from "../api/client";
import type { Forecast as Document } from "../api/forecast";
import { type Service, selectorOf } from "../api/services";
import { Answer } from "../app/Answer";
import { RangeFields, ServiceField } from "../app/fields";
import { type Changes, taken } from "../app/place";
import { rangeParameters } from "../app/range";
import { Save } from "../app/Save";
import type { ViewProps } from "../app/view";
import { reworded } from "../app/wording";
import { Welcome } from "../fleet/Welcome";
import { Goals } from "./Goals";
import { Histograms } from "./Histograms";
import { Level } from "./Level";
import { Part } from "./Part";
import { LimitFields, sharedQuestion, sizingRange, TextField, tied } from "./question";
import { Sizing } from "./Sizing";
import { Usage } from "./Usage";
import "./forecast.css";

/** How far to trust the advice, or why there is none. */
function Trust({ forecast }: { forecast: Document }) {
  const { confidence } = forecast.range;
  return forecast.recommendation === null || confidence === null ? (
    <p class="trust">{reworded(forecast.no_recommendation_reason ?? "")}</p>
  ) : (
    <p class="trust">
      <Level of={confidence} noun=" confidence." /> {reworded(confidence.reasons.join(" "))}
    </p>
  );
}

function ServiceForecast({ services, service, place }: ViewProps & { service: Service }) {
  const range = sizingRange(place, services);
  const question: Changes = {
    select: selectorOf(service),
    ...rangeParameters(range),
    ...sharedQuestion(place),
    ...taken(place, "traffic", "replicas"),
    format: "parts",
  };
  const asking = useAnswer<Document>("forecast", question);
  const { options, recorded } = asking.value ?? {};
  return (
    <div class="sizing-view forecast-view">
      <div class="fields">
        <ServiceField view="forecast" services={services} service={service} />
        <RangeFields range={range} />
        <Save
          url={urlOf("forecast", {
            ...question,
            ...taken(place, "aggregate", "window"),
            format: "html",
          })}
          stem={`${service.name}-forecast`}
          ending="html"
          hint="The advice as one file, to attach to a change"
        >
          Download the report
        </Save>
      </div>
      <div class="fields">
        <Goals place={place} endpoints={recorded?.endpoints.map(({ name }) => name) ?? []} />
        <TextField
          label="Traffic, times"
          hint="1.5 is half as many requests again as were replayed"
          {...tied(place, "traffic")}
          placeholder={String(options?.traffic ?? "")}
        />
        <TextField
          label="Replicas"
          hint="Spreads the same traffic over so many"
          {...tied(place, "replicas")}
          placeholder={String(options?.replicas ?? "")}
        />
        <LimitFields place={place} />
      </div>
      <Answer of={asking} waiting="Replaying the busiest times at each size…">
        {(forecast) => (
          <>
            <Part markup={forecast.parts.headline} />
            <Trust forecast={forecast} />
            <Part markup={forecast.parts.warnings} />
            <Sizing forecast={forecast} question={asking.loading ? null : question} place={place} />
            <Usage forecast={forecast} place={place} />
            <Part markup={forecast.parts.stacks} />
            <Histograms forecast={forecast} question={question} place={place} />
            <section>
              <h2>How the advice was reached</h2>
              <Part markup={forecast.parts.facts} />
            </section>
            <Part markup={forecast.parts.windows + forecast.parts.evidence} />
          </>
        )}
      </Answer>
    </div>
  );
}

export function Forecast({ services, service, place }: ViewProps) {
  return service === undefined ? (
    <Welcome />
  ) : (
    <ServiceForecast key={service.name} services={services} service={service} place={place} />
  );
}
