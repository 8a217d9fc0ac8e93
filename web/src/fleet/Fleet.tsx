// The home page: every service, by what it could save.

import { urlOf, useAnswer } from "../api/client";
import type { Fleet as Document } from "../api/fleet";
import type { Service } from "../api/services";
import { Answer, Failed, Warnings } from "../app/Answer";
import { RangeFields } from "../app/fields";
import { Link } from "../app/Link";
import { addressOf, addressWith, type Changes, change } from "../app/place";
import { formatTime, rangeParameters } from "../app/range";
import { Save } from "../app/Save";
import type { ViewProps } from "../app/view";
import { Goals } from "../forecast/Goals";
import { LimitFields, sharedQuestion, sizingRange } from "../forecast/question";
import { counted } from "../text/figures";
import { type Row, useRows } from "./rows";
import { ServiceRow } from "./ServiceRow";
import { Totals } from "./Totals";
import { Welcome } from "./Welcome";
import "./fleet.css";

const HEADINGS = [
  ["Service", ""],
  ["Usage", "over the range"],
  ["Uses", "cores, mean"],
  ["Has today", "per replica"],
  ["Advised", "per replica"],
  ["Saving", "all replicas"],
  ["Latency cost", "p99, today → advised"],
  ["Confidence", ""],
];

interface Props {
  usage: Document;
  /** Null while `usage` is the answer to an older one. */
  question: Changes | null;
  place: URLSearchParams;
}

function Ranking({ usage, question, place }: Props) {
  const { rows, failure } = useRows(usage, question);
  const hasStopped = failure !== undefined;
  const open = place.getAll("why");
  const forecastOf = (row: Row) =>
    addressOf("forecast", { service: row.name, ...sharedQuestion(place) });
  const toggle = ({ name }: Row) =>
    change(
      { why: open.includes(name) ? open.filter((other) => other !== name) : [...open, name] },
      true,
    );
  return (
    <>
      {failure && <Failed failure={failure} />}
      <Totals rows={rows} hasStopped={hasStopped} addressOf={forecastOf} />
      <table
        class="fleet"
        aria-label="Services, by what they could save"
        aria-busy={!hasStopped && rows.some((row) => row.isWaiting)}
      >
        <thead>
          <tr>
            {HEADINGS.map(([heading, detail]) => (
              <th key={heading} scope="col">
                {heading}
                <small>{detail}</small>
              </th>
            ))}
          </tr>
        </thead>
        {rows.map((row) => (
          <ServiceRow
            key={row.name}
            row={row}
            address={forecastOf(row)}
            hasStopped={hasStopped}
            isOpen={open.includes(row.name)}
            onToggle={() => toggle(row)}
          />
        ))}
      </table>
      <p class="note">
        Usage is measured; the dotted line is the advised size. Advice and latency are forecasts,
        from replaying each service's busiest times. The p99 is the time that 99 in 100 requests
        stay under, here of the endpoint that a cut hurts first. “Up to” includes the variation from
        run to run, which today's size has too.{" "}
        {rows.some((row) => row.limited === false) &&
          "A service with no limit may share its CPUs, and then less is really freed."}
      </p>
    </>
  );
}

/** Leads to the services that the range misses. */
function Missing({ services, usage }: { services: Service[]; usage: Document }) {
  const missing = services.filter(({ name }) => !usage.services.some((row) => row.name === name));
  const newest = Math.max(...missing.map((service) => service.to_ms));
  return missing.length === 0 ? null : (
    <p class="note">
      There is no data in this range for {counted(missing.length, "service")}.{" "}
      <Link to={addressWith({ to: formatTime(newest + 1) })}>Go to the latest of it</Link>
    </p>
  );
}

function Services({ services, place }: ViewProps) {
  const range = sizingRange(place, services);
  const asking = useAnswer<Document>("fleet/usage", rangeParameters(range));
  const question = { ...rangeParameters(range), ...sharedQuestion(place) };
  return (
    <div class="sizing-view">
      <div class="fields">
        <RangeFields range={range} />
        <Goals place={place} />
        <LimitFields place={place} />
        <Save
          url={urlOf("fleet", { ...question, format: "csv" })}
          stem="fleet"
          ending="csv"
          hint="Every row, for a spreadsheet"
        >
          Download as CSV
        </Save>
      </div>
      <Answer of={asking} waiting="Reading usage…">
        {(usage) => (
          <>
            <Warnings warnings={usage.warnings} />
            {usage.services.length === 0 ? (
              <h1>No service ran in this range</h1>
            ) : (
              <Ranking usage={usage} question={asking.loading ? null : question} place={place} />
            )}
            <Missing services={services} usage={usage} />
          </>
        )}
      </Answer>
    </div>
  );
}

export function Fleet(props: ViewProps) {
  return props.services.length === 0 ? <Welcome /> : <Services {...props} />;
}
