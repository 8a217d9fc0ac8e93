// The controls that views share.

import { useEffect, useRef } from "preact/hooks";
import type { Service } from "../api/services";
import { visible } from "../text/names";
import { MINUTE } from "../text/times";
import { addressOf, change, go, usePlace } from "./place";
import { formatSpan, formatTime, parseTime, type Range } from "./range";
import { SERVICE_TITLE, SHOWS_FILES } from "./served";

/** A plain string is both. */
type Option = string | readonly [value: string, text: string, ...rest: string[]];

interface SelectProps {
  label: string;
  options: Option[];
  value: string;
  onChange(value: string): void;
}

/** A value that isn't among the options, as from an old link, is added to them. */
export function Select({ label, options, value, onChange }: SelectProps) {
  const pairs = options.map((each) => (typeof each === "string" ? ([each, each] as const) : each));
  if (!pairs.some(([option]) => option === value)) {
    pairs.unshift([value, value]);
  }
  return (
    <label class="field">
      {label}
      <select value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {pairs.map(([option, text]) => (
          <option key={option} value={option}>
            {visible(text)}
          </option>
        ))}
      </select>
    </label>
  );
}

/** For the inputs whose `list` is this `id`. */
export function Suggestions({ id, values }: { id: string; values: string[] }) {
  return (
    <datalist id={id}>
      {values.map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}

interface TimeProps {
  label: string;
  value: number;
  /** Undefined when the field was cleared. */
  onChange(value: number | undefined): void;
}

/** In the browser's own zone. */
export function TimeField({ label, value, onChange }: TimeProps) {
  const local = formatTime(value - new Date(value).getTimezoneOffset() * MINUTE).slice(0, 19);
  return (
    <label class="field">
      {label}
      <input
        type="datetime-local"
        step="1"
        value={local}
        // A year passes through 0002 as it is typed, so only leaving the field clears it.
        onChange={({ currentTarget }) => {
          const time = parseTime(currentTarget.value);
          if (time !== undefined) {
            onChange(time);
          }
        }}
        onBlur={({ currentTarget }) => {
          if (parseTime(currentTarget.value) === undefined) {
            currentTarget.value = local;
            onChange(undefined);
          }
        }}
      />
    </label>
  );
}

const SPANS: [string, string][] = [
  ["10m", "10 minutes"],
  ["1h", "1 hour"],
  ["6h", "6 hours"],
  ["1d", "1 day"],
  ["7d", "7 days"],
  ["30d", "30 days"],
];

export function RangeFields({ range }: { range: Range }) {
  const span = usePlace().get("span");
  return (
    <>
      <Select
        label="Time span"
        options={SHOWS_FILES ? [["", "All"], ...SPANS] : SPANS}
        value={SHOWS_FILES && !span ? "" : formatSpan(range.to - range.from)}
        onChange={(chosen) => change({ span: chosen })}
      />
      <TimeField
        label="End time"
        value={range.to}
        onChange={(to) => change({ to: to === undefined ? null : formatTime(to) })}
      />
    </>
  );
}

interface ServiceProps {
  view: string;
  services: Service[];
  service: Service;
}

/** Another service starts the view afresh, as its labels and endpoints differ. */
export function ServiceField({ view, services, service }: ServiceProps) {
  return (
    <Select
      label={SERVICE_TITLE}
      options={services.map(({ name }) => name)}
      value={service.name}
      onChange={(name) => go(addressOf(view, { service: name }))}
    />
  );
}

interface TokenProps {
  label: string;
  value: string;
  onInput(value: string): void;
}

/** It appears when a token is wanted, and so takes the focus. */
export function TokenField({ label, value, onInput }: TokenProps) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  return (
    <label class="field">
      {label}
      <input
        ref={input}
        type="password"
        autocomplete="current-password"
        required
        pattern="[!-~]+"
        title="One word of ASCII"
        value={value}
        onInput={(event) => onInput(event.currentTarget.value.trim())}
      />
    </label>
  );
}
