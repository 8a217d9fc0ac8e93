// What the fleet and a forecast are both asked, and its controls. Names in the URL are the API's.

import { useLayoutEffect, useRef } from "preact/hooks";
import type { Service } from "../api/services";
import { Select } from "../app/fields";
import { type Changes, change, taken } from "../app/place";
import { type Range, rangeOf } from "../app/range";
import { DAY } from "../text/times";
import "./question.css";

/** It ends with the newest data of any service, so that both views give the same advice. */
export function sizingRange(place: URLSearchParams, services: Service[]): Range {
  const from = Math.min(...services.map((service) => service.from_ms));
  const to = Math.max(...services.map((service) => service.to_ms));
  return rangeOf(place, { from, to }, 7 * DAY);
}

export function sharedQuestion(place: URLSearchParams): Changes {
  return taken(place, "goal", "limit-kind", "restart", "price");
}

interface TextProps {
  label: string;
  value: string;
  hint: string;
  placeholder?: string;
  /** The id of a list of suggestions. */
  list?: string;
  onCommit(text: string): void;
}

/** The server judges the text. What is being typed stays when the view is drawn again. */
export function TextField({ label, value, hint, placeholder, list, onCommit }: TextProps) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current !== null) {
      input.current.value = value;
    }
  }, [value]);
  return (
    <label class="field short" title={hint}>
      {label}
      <input
        ref={input}
        type="text"
        spellcheck={false}
        placeholder={placeholder}
        list={list}
        onChange={(event) => onCommit(event.currentTarget.value.trim())}
      />
    </label>
  );
}

/** Ties a TextField to a parameter of the URL. */
export function tied(place: URLSearchParams, name: string) {
  return { value: place.get(name) ?? "", onCommit: (text: string) => change({ [name]: text }) };
}

export function LimitFields({ place }: { place: URLSearchParams }) {
  return (
    <>
      <Select
        label="Limit kind"
        options={[
          ["", "Quota"],
          ["cpuset", "Whole CPUs"],
        ]}
        value={place.get("limit-kind") ?? ""}
        onChange={(kind) => change({ "limit-kind": kind, cores: null })}
      />
      <Select
        label="Resize"
        options={[
          ["", "In place"],
          ["true", "With a restart"],
        ]}
        value={place.get("restart") ?? ""}
        onChange={(restart) => change({ restart })}
      />
      <TextField
        label="Core-hour price"
        hint="Of one core for one hour, in any currency"
        placeholder="e.g. 0.04"
        {...tied(place, "price")}
      />
    </>
  );
}
