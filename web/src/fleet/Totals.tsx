// The fleet's answer: what can be saved, and where to start.
import { Link } from "../app/Link";
import { reworded } from "../app/wording";
import { counted, figureCores, figureMoney, figureNumber, figureSize } from "../text/figures";
import { shortened, visible } from "../text/names";
import type { Row } from "./rows";

const savedBy = (row: Row) => row.recommendation?.saved_cores ?? 0;

function sumOf(rows: Row[], value: (row: Row) => number): number {
  return Math.abs(rows.reduce((sum, row) => sum + value(row), 0));
}

function Tile({ label, rows }: { label: string; rows: Row[] }) {
  const money = sumOf(rows, (row) => row.recommendation?.saved_per_month ?? 0);
  return (
    <div class={rows.length === 0 ? "none" : undefined}>
      <dt>{label}</dt>
      <dd class="figure">{rows.length > 0 ? figureCores(sumOf(rows, savedBy)) : "None"}</dd>
      {rows.length > 0 && (
        <dd>
          {money > 0 && `${figureMoney(money)} a month, `}in {counted(rows.length, "service")}
        </dd>
      )}
    </div>
  );
}

function latencyText(today: number, then: number): string {
  const [before, after] = [today, then].map(figureNumber);
  return before === after ? `stay at about ${after} ms` : `go from ${before} to ${after} ms`;
}

function FirstStep({ row, address }: { row: Row; address: string }) {
  const { recommendation: advice, latency_cost: cost, confidence } = row;
  return (
    advice &&
    cost && (
      <p class="verdict">
        Start with <Link to={address}>{shortened(visible(row.name), 48)}</Link>: go from{" "}
        {figureSize(row.cores ?? 0)} to <b>{figureCores(advice.limit_cores)}</b> per replica. The
        p99 latency of {shortened(visible(cost.endpoint), 48)} would{" "}
        {latencyText(cost.p99_today_ms, cost.p99_ms)}. Confidence is {confidence?.level}.{" "}
        {confidence?.level === "low" && reworded(confidence.reasons[0] ?? "")}
      </p>
    )
  );
}

interface Props {
  /** Ranked. */
  rows: Row[];
  hasStopped: boolean;
  addressOf(row: Row): string;
}

export function Totals({ rows, hasStopped, addressOf }: Props) {
  const waiting = rows.filter((row) => row.isWaiting).length;
  const shrinking = rows.filter((row) => savedBy(row) > 0);
  const sure = shrinking.filter((row) => row.confidence?.level !== "low");
  const unsure = shrinking.filter((row) => row.confidence?.level === "low");
  const growing = rows.filter((row) => savedBy(row) < 0);
  const unadvised = rows.filter((row) => !row.isWaiting && row.recommendation === null);
  const first = sure[0] ?? unsure[0];

  function headline(): string {
    if (waiting > 0) {
      return hasStopped
        ? `${rows.length - waiting} of ${counted(rows.length, "service")} could be forecast`
        : `Forecasting service ${rows.length - waiting + 1} of ${rows.length}…`;
    }
    const leading = sure.length > 0 ? sure : unsure;
    const cores = figureCores(sumOf(leading, savedBy));
    const subject = `${leading.length} of ${counted(rows.length, "service")}`;
    return first === undefined
      ? `${counted(rows.length, "service")}, and no saving to advise`
      : sure.length > 0
        ? `${subject} could give up ${cores}`
        : `${subject} might give up ${cores}, but confidence is low`;
  }

  return (
    <div class="totals">
      <h1 aria-live="polite">{headline()}</h1>
      {waiting === 0 && first !== undefined ? (
        <FirstStep row={first} address={addressOf(first)} />
      ) : (
        <p class="verdict">
          {waiting > 0
            ? "Usage is measured, and is shown already. The totals count only the services forecast so far."
            : "Each row says why. A looser goal may allow smaller sizes."}
        </p>
      )}
      <dl class="tiles">
        <Tile label="Saving, at high or medium confidence" rows={sure} />
        <Tile label="Possible saving, at low confidence" rows={unsure} />
        <Tile label="More needed to meet the goal" rows={growing} />
        <div class={unadvised.length === 0 ? "none" : undefined}>
          <dt>Without advice</dt>
          <dd class="figure">
            {unadvised.length > 0 ? counted(unadvised.length, "service") : "None"}
          </dd>
        </div>
      </dl>
    </div>
  );
}
