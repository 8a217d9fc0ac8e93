// How some functions' part changed over time.

import { useAnswer } from "../api/client";
import type { HistoryAnswer } from "../api/courses";
import { Answer, Warnings } from "../app/Answer";
import { change } from "../app/place";
import { rangeParameters } from "../app/range";
import { Chart } from "../charts/Chart";
import type { Mark } from "../charts/Key";
import { Choice } from "../controls/Choice";
import { figurePercent } from "../text/figures";
import { shortened, visible } from "../text/names";
import { exactly } from "../text/patterns";
import { DAY } from "../text/times";
import { Caption, Empty, type PanelProps, pick } from "./Panel";
import { figureIn, lengthText, typeText, unitOf } from "./units";

const MONTH = 30 * DAY;
const MARKS: Mark[] = [
  { colour: "blue" },
  { colour: "red", dash: [7, 3] },
  { colour: "green", dash: [2, 2] },
  { colour: "purple", dash: [9, 2, 2, 2] },
  { colour: "soft", dash: [4, 4] },
];

interface DrawnProps {
  history: HistoryAnswer;
  part: "self" | "total";
  shares: boolean;
  chosen: boolean;
}

function Drawn({ history, part, shares, chosen }: DrawnProps) {
  const { functions, unit, per, left_out } = history;
  const step = 1000 * history.step_seconds;
  const type = typeText(history.type);
  const amount = per === null ? `Mean ${type}` : `${type} per second and instance`;
  const which = left_out > 0 ? `, for the ${functions.length} largest functions by ${part}` : "";
  if (functions.length === 0) {
    return <Empty>{chosen ? "That function has no" : "There are no"} samples in this range.</Empty>;
  }
  return (
    <>
      <Caption
        title={shares ? `Share of ${type}` : amount}
        text={`in steps of ${lengthText(step)}${which}.`}
      />
      <Chart
        label="History of functions"
        height={240}
        times={history.times_ms}
        step={step}
        extent={[history.from_ms, history.to_ms]}
        lines={functions.map((each, index) => ({
          colour: "ink",
          ...MARKS[index],
          label: visible(shortened(each.name, 70)),
          values: each[part][shares ? "shares" : "rates"],
        }))}
        keyed
        binary={!shares && unitOf(unit).unit_bytes > 0}
        formatValue={(value) => (shares ? figurePercent(100 * value) : figureIn(value, unit, per))}
        formatTick={shares ? undefined : (value) => figureIn(value, unit)}
        onRange={pick}
      />
      <Warnings warnings={history.warnings} />
    </>
  );
}

/** It follows the functions that the URL names, or else the largest. */
export function History({ query, range, place }: PanelProps) {
  const functions = place.getAll("function");
  const chosen = functions.length > 0;
  const asked = place.get("history-of") ?? (chosen ? "total" : "self");
  const part = asked === "total" ? "total" : "self";
  const scale = place.get("history-as") === "amount" ? "amount" : "";
  const over = place.get("history-over") === "30d" ? "30d" : "";
  const asking = useAnswer<HistoryAnswer>("history", {
    ...query,
    ...rangeParameters(over === "" ? range : { from: Math.max(range.to - MONTH, 0), to: range.to }),
    function: functions.map(exactly),
    sort: part,
    rows: String(MARKS.length),
  });
  return (
    <div class="panel history">
      <div class="panel-controls">
        <Choice
          label="Count"
          options={[
            ["self", "Self", "In the function itself"],
            ["total", "Total", "In the function and all that it calls"],
          ]}
          value={part}
          onChange={(value) => change({ "history-of": value })}
        />
        <Choice
          label="As"
          options={[
            ["", "Share", "Of all samples in each step"],
            ["amount", "Amount", "In the profile's own unit"],
          ]}
          value={scale}
          onChange={(value) => change({ "history-as": value })}
        />
        <Choice
          label="Over"
          options={[
            ["", "This range", "The range that is picked above"],
            ["30d", "30 days", "Up to the range's end"],
          ]}
          value={over}
          onChange={(value) => change({ "history-over": value })}
        />
      </div>
      <Answer of={asking} waiting="Loading the history…">
        {(history) => <Drawn history={history} part={part} shares={scale === ""} chosen={chosen} />}
      </Answer>
    </div>
  );
}
