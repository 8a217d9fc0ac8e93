import type { ComponentChildren } from "preact";
import { type Asking, askAgain, type Failure } from "../api/client";
import { reworded } from "./wording";

export function Failed({ failure, retries = true }: { failure: Failure; retries?: boolean }) {
  const cause = reworded(failure.message);
  return (
    <div class="failed" role="alert">
      <b>{cause.charAt(0).toUpperCase() + cause.slice(1)}.</b>
      <p>{reworded(failure.remedy)}</p>
      {retries && failure.status !== 400 && (
        <button type="button" class="button" onClick={askAgain}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Warnings({ warnings }: { warnings: string[] }) {
  return warnings.length === 0 ? null : (
    <ul class="warnings" aria-label="Warnings">
      {warnings.map((warning) => (
        <li key={warning}>{reworded(warning)}</li>
      ))}
    </ul>
  );
}

export function Waiting({ children }: { children: string }) {
  return (
    <p class="waiting" role="status">
      {children}
    </p>
  );
}

interface Props<Value> {
  of: Asking<Value>;
  /** Shown until the first answer comes. */
  waiting: string;
  children(value: Value): ComponentChildren;
}

/** An answer, or why there is none. An older one stays, faded, until the new one comes. */
export function Answer<Value>({ of, waiting, children }: Props<Value>) {
  if (of.failure !== undefined) {
    return <Failed failure={of.failure} />;
  }
  if (of.value === undefined) {
    return <Waiting>{waiting}</Waiting>;
  }
  return (
    <div class="answer" aria-busy={of.loading}>
      {children(of.value)}
    </div>
  );
}
