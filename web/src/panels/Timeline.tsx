// What one instance's threads did over a moment, below the spans of that time.
import { useAnswer } from "../api/client";
import type { TimelineAnswer } from "../api/courses";
import type { Series } from "../api/selection";
import { term } from "../api/services";
import { Answer, Warnings } from "../app/Answer";
import { Select } from "../app/fields";
import { type Changes, change } from "../app/place";
import { type Range, rangeParameters } from "../app/range";
import { periodText } from "../charts/times";
import { counted, figureCount } from "../text/figures";
import { literal } from "../text/patterns";
import { LaneChart } from "./LaneChart";
import { lanesOf } from "./lanes";
import { Caption, Empty, Moves, NO_TIMES, type PanelProps } from "./Panel";
import { peakRemark, usePeak } from "./peak";

/** The route gives a minute, but in more than this a request is thinner than a pixel. */
const LONGEST = 2000;
/** For an instance so busy that the route refuses that much. */
const BRIEF = 200;
const USUAL_THREADS = 16;
const MOST_THREADS = 200;

/** A selector for each instance's name. Its spans may lack a label that its profiles have. */
function instancesOf({ series }: Series, where: string[]): Map<string, string> {
  const isWanted = ([name, value]: [string, string]) =>
    where.includes(`${name}=${value}`) || !where.some((test) => test.startsWith(`${name}=`));
  const instances = new Map<string, string>();
  for (const { labels, has_timelines } of series) {
    const { __name__: _, service_name: service = "", ...rest } = labels;
    const own = Object.entries(rest);
    if (has_timelines && own.every(isWanted)) {
      const terms = own.map(([name, value]) => `${name}=~${JSON.stringify(`${literal(value)}|`)}`);
      instances.set(
        own.map(([, value]) => value).join(" · "),
        `{${[term("service_name", service), ...terms].join(",")}}`,
      );
    }
  }
  return instances;
}

function useTimeline(select: string | undefined, shown: Range | undefined) {
  const over = (range: Range): Changes => ({ select, ...rangeParameters(range) });
  const whole = useAnswer<TimelineAnswer>("timeline", select && shown ? over(shown) : null);
  const isTooMuch = shown && whole.failure?.status === 413 && shown.to - shown.from > BRIEF;
  const peak = usePeak({ select }, isTooMuch ? shown : undefined, BRIEF);
  const brief = useAnswer<TimelineAnswer>("timeline", peak ? over(peak) : null);
  return isTooMuch ? brief : whole;
}

interface DrawnProps {
  timeline: TimelineAnswer;
  range: Range;
  all: boolean;
  filtered: boolean;
}

function Drawn({ timeline, range, all, filtered }: DrawnProps) {
  const { threads, spans, from_ms: from, to_ms: to } = timeline;
  const lanes = lanesOf(timeline, all ? MOST_THREADS : USUAL_THREADS);
  if (lanes.length === 0) {
    return <Empty>No thread ran, and no span was open, on {periodText(from, to)}.</Empty>;
  }
  const threadsShown = lanes.filter(({ thread }) => thread).length;
  const spansShown = lanes.reduce((sum, lane) => sum + (lane.thread ? 0 : lane.spans.length), 0);
  const count = (shown: number, total: number, noun: string) =>
    (shown < total ? `${figureCount(shown)} of ` : "") + counted(total, noun);
  const remarks = [
    `The busiest threads come first. Drag to pick a range${spans.length > 0 ? ", or click a span" : ""}.`,
    filtered && "The weight and filters of samples don't apply here.",
    to - from < range.to - range.from && peakRemark({ from, to }),
    threads.every(({ running }) => running.start_ms.length === 0) &&
      "The scheduler wasn't recorded, so running and waiting aren't known.",
  ];
  return (
    <>
      <Caption
        title={`${count(spansShown, spans.length, "span")} and ${count(threadsShown, threads.length, "thread")}.`}
        text={remarks.filter(Boolean).join(" ")}
      >
        <Moves range={range}>
          {threads.length > USUAL_THREADS && (
            <button
              type="button"
              onClick={() => change({ "timeline-threads": all ? null : "all" })}
            >
              {all ? "Fewer threads" : "More threads"}
            </button>
          )}
        </Moves>
      </Caption>
      <LaneChart timeline={timeline} lanes={lanes} />
      <Warnings warnings={timeline.warnings} />
    </>
  );
}

export function Timeline({ query, range, place }: PanelProps) {
  const where = [query.where ?? []].flat();
  const listing = useAnswer<Series>("series", {
    select: query.select,
    ...rangeParameters(range),
  });
  const instances = instancesOf(listing.value ?? { series: [] }, where);
  const asked = place.get("timeline-of") ?? "";
  const name = instances.has(asked) ? asked : [...instances.keys()][0];
  const select = name === undefined ? undefined : instances.get(name);
  const asking = useTimeline(select, usePeak({ select }, select ? range : undefined, LONGEST));
  return (
    <div class="panel timeline">
      <Answer of={listing} waiting="Loading the timeline…">
        {() =>
          name === undefined ? (
            <Empty>{NO_TIMES}</Empty>
          ) : (
            <>
              {instances.size > 1 && (
                <div class="panel-controls">
                  <Select
                    label="Threads of"
                    options={[...instances.keys()]}
                    value={name}
                    onChange={(each) => change({ "timeline-of": each })}
                  />
                </div>
              )}
              <Answer of={asking} waiting="Loading the timeline…">
                {(timeline) => (
                  <Drawn
                    timeline={timeline}
                    range={range}
                    all={place.has("timeline-threads")}
                    filtered={where.length > 0 || (query.weight || "all") !== "all"}
                  />
                )}
              </Answer>
            </>
          )
        }
      </Answer>
    </div>
  );
}
