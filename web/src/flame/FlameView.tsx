// A graph with its controls, legend and function list. Its owner keeps the state, which is plain
// data, and so can live in an address.
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Diff } from "../api/diff";
import type { Graph } from "../api/graph";
import { Choice } from "../controls/Choice";
import { useDark } from "../controls/theme";
import { useAhead } from "./ahead";
import { Breadcrumbs } from "./Breadcrumbs";
import { type Colouring, DARK, LIGHT } from "./colours";
import type { Findings } from "./columns";
import { FlameGraph } from "./FlameGraph";
import { FunctionList, type ListState } from "./FunctionList";
import { Legend } from "./Legend";
import { Layout, ROOT } from "./layout";
import { describeMarks, marksOfChanges, marksOfFunctions, marksOfSearch } from "./search";
import { Trails } from "./trails";
import "./flame.css";

/** It names things, and so holds for another graph too. A value that doesn't fit is passed over. */
export interface FlameState extends ListState {
  /** As from `Trails`. */
  zoom: string;
  search: string;
  /** A function's name, or empty. */
  picked: string;
  colour: string;
  /** "hide" lights and lists only the functions that changed. */
  noise: string;
}

export function flameStateOf(graph: Graph): FlameState {
  const [colour, sort] = graph.base === null ? ["name", "-self"] : ["absolute", "-self-diff"];
  return { zoom: "", search: "", picked: "", colour, noise: "show", sort, diff: "relative" };
}

type Option = [Colouring, text: string, hint: string];

const COLOURINGS: [Option, ...Option[]] = [
  ["name", "Name", "By package"],
  ["total", "Total", "By the function's total over all its stacks"],
  ["self", "Self", "By the function's self over all its stacks"],
];
const DIFF_COLOURINGS: typeof COLOURINGS = [
  ["absolute", "Absolute", "By the difference of the values"],
  ["relative", "Relative", "By the difference of the percentages"],
];

function findingsOf(graph: Graph, diff: Diff): Findings {
  const byName = new Map(diff.functions.map((finding) => [finding.name, finding]));
  return graph.functions.name.map((name) => byName.get(name));
}

function remarkOn(finding: Findings[number]) {
  const significant = finding?.total.significant;
  return (
    typeof significant === "boolean" && (
      <p class="note">
        Over all its stacks, this function's total {significant ? "has changed" : "is within noise"}
        .
      </p>
    )
  );
}

/** The slash key leads to the element. */
function useSlashKey() {
  const element = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
        event.preventDefault();
        element.current?.focus();
      }
    };
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);
  return element;
}

interface Props {
  graph: Graph;
  diff: Diff | null;
  state: FlameState;
  onChange(state: FlameState): void;
  /** What can be done with the function that is picked or zoomed to. */
  actions?(name: string): ComponentChildren;
}

export function FlameView({ graph, diff, state, onChange, actions }: Props) {
  const { search, sort, diff: difference } = state;
  const palette = useDark() ? DARK : LIGHT;
  const searchField = useSlashKey();
  const update = useRef((_: Partial<FlameState>) => {});
  update.current = (changes) => onChange({ ...state, ...changes });

  const layout = useMemo(() => new Layout(graph), [graph]);
  const trails = useMemo(() => new Trails(layout), [layout]);
  const findings = useMemo(() => diff && findingsOf(graph, diff), [graph, diff]);
  const [trail, setTrail] = useAhead(state.zoom, (zoom) => update.current({ zoom }));
  const zoom = trails.blockAt(trail);
  const picked = useMemo(() => {
    const index = state.picked === "" ? -1 : graph.functions.name.indexOf(state.picked);
    return index < 0 ? null : index;
  }, [graph, state.picked]);
  const colourings = graph.base === null ? COLOURINGS : DIFF_COLOURINGS;
  const colouring = (colourings.find(([name]) => name === state.colour) ?? colourings[0])[0];
  const hidesNoise = findings !== null && state.noise === "hide";
  const found = useMemo(() => {
    const matches = search === "" ? null : marksOfSearch(layout, search);
    return hidesNoise ? marksOfChanges(findings, matches) : matches;
  }, [layout, search, findings, hidesNoise]);
  const marks = useMemo(() => {
    if (picked !== null) {
      return marksOfFunctions(layout, [picked]);
    }
    return found ?? (layout.graph.highlight && marksOfFunctions(layout, layout.graph.highlight));
  }, [layout, found, picked]);
  const matched = useMemo(() => marks && describeMarks(layout, marks), [layout, marks]);
  // A zoom leaves the list alone.
  const list = useMemo(() => {
    const onPick = (row: number | null) => {
      update.current({ picked: layout.graph.functions.name[row ?? -1] ?? "", zoom: "" });
      searchField.current?.scrollIntoView({ block: "nearest" });
    };
    return (
      <FunctionList
        layout={layout}
        findings={findings}
        only={found}
        picked={picked}
        onPick={onPick}
        state={{ sort, diff: difference }}
        onChange={(changes) => update.current(changes)}
      />
    );
  }, [layout, findings, found, picked, sort, difference, searchField]);

  if (layout.names.length === 0) {
    return <p class="flame-empty">There are no samples to draw.</p>;
  }
  const onZoom = (block: number) => setTrail(trails.trailOf(block));
  const subject = graph.functions.name[zoom === ROOT ? (picked ?? -1) : layout.functionOf(zoom)];
  const legend = <Legend colouring={colouring} palette={palette} />;
  return (
    <>
      <div class="flame-bar">
        <input
          ref={searchField}
          type="search"
          aria-label="Search functions"
          placeholder="Search by name or regex  ( / )"
          spellcheck={false}
          value={search}
          onInput={(event) => update.current({ search: event.currentTarget.value, picked: "" })}
        />
        <p class="note" role="status">
          {marks !== null && marks !== found && "Highlighted: "}
          {matched}{" "}
          {picked !== null && (
            <button type="button" class="link" onClick={() => update.current({ picked: "" })}>
              Clear
            </button>
          )}
        </p>
        {findings !== null && (
          <Choice
            label="Noise"
            options={[
              ["show", "Show", "Every function"],
              ["hide", "Hide", "Only the functions whose self or total changed beyond chance"],
            ]}
            value={hidesNoise ? "hide" : "show"}
            onChange={(noise) => update.current({ noise })}
          />
        )}
        {/* With equal totals, both differences give the same colours. */}
        {diff?.mode !== "relative" && (
          <Choice
            label={graph.base === null ? "Colour" : "Colour by diff"}
            options={colourings}
            value={colouring}
            onChange={(colour) => update.current({ colour })}
          />
        )}
      </div>
      {graph.base !== null && legend}
      <div class="flame-subject">
        <Breadcrumbs layout={layout} zoom={zoom} picked={picked} onZoom={onZoom} />
        {subject !== undefined && actions?.(subject)}
      </div>
      <FlameGraph
        layout={layout}
        zoom={zoom}
        marks={marks}
        colouring={colouring}
        palette={palette}
        onZoom={onZoom}
        remark={(block) => remarkOn(findings?.[layout.functionOf(block)])}
      />
      {graph.base === null && legend}
      {list}
    </>
  );
}
