// Asks where files belong, sends them, and goes to them.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { askAgain, type Failure, failureOf } from "../api/client";
import type { Service } from "../api/services";
import { type Delivery, upload } from "../api/upload";
import { visible } from "../text/names";
import { Failed, Warnings } from "./Answer";
import { Suggestions, TokenField } from "./fields";
import { addressOf, go } from "./place";
import { rangeChanges } from "./range";
import { SERVICE_TITLE, SHOWS_FILES } from "./served";

interface Sent extends Delivery {
  service: string;
}

/** The last profile's service, at the times that were sent to it. */
function addressOfSent(sent: Sent[]): string {
  const profiles = sent.filter(({ uploads }) => uploads.some(({ rows }) => rows > 0));
  const service = (profiles.at(-1) ?? sent.at(-1))?.service;
  const uploads = profiles
    .filter((each) => each.service === service)
    .flatMap((each) => each.uploads);
  const from = Math.min(...uploads.map((each) => Date.parse(each.from)));
  const to = Math.max(...uploads.map((each) => Date.parse(each.to)));
  const whole = SHOWS_FILES || uploads.length === 0;
  const range = whole ? { span: null, to: null } : rangeChanges({ from, to });
  return addressOf("explore", { service, ...range });
}

/** A file without a date is ordinary here, and its warning names a flag. */
function warningsOf(sent: Sent[]): string[] {
  return sent.flatMap(({ warnings }) => warnings).filter((text) => !text.endsWith(" --time."));
}

interface Props {
  files: File[];
  services: Service[];
  close(): void;
}

export function AddFiles({ files, services, close }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [name, setName] = useState(files[0]?.name ?? "");
  const [version, setVersion] = useState("");
  const [apart, setApart] = useState(false);
  const [token, setToken] = useState<string>(); // undefined until the server asks for one
  const [sending, setSending] = useState<File>();
  const [sent, setSent] = useState(new Map<File, Sent>());
  const [failure, setFailure] = useState<Failure>();
  const left = files.filter((file) => !sent.has(file));
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(event: Event) {
    event.preventDefault();
    const done = new Map(sent);
    setFailure(undefined);
    try {
      for (const file of left) {
        if (!dialog.current?.open) {
          return;
        }
        const service = apart ? file.name : name.trim();
        const label = version.trim() && `version=${version.trim()}`;
        setSending(file);
        done.set(file, { service, ...(await upload(file, { service, label }, token ?? "")) });
        setSent(new Map(done));
      }
      if (dialog.current?.open) {
        go(addressOfSent([...done.values()]));
      }
      if (left.length === 0 || warningsOf([...done.values()]).length === 0) {
        dialog.current?.close();
      }
    } catch (thrown) {
      const refusal = failureOf(thrown);
      const needsToken = refusal.status === 401 || refusal.status === 403;
      setToken(needsToken ? (token ?? "") : token);
      setFailure(needsToken && token === undefined ? undefined : refusal);
    } finally {
      setSending(undefined);
      if (done.size > sent.size) {
        askAgain();
      }
    }
  }

  const joins = !apart && services.some((service) => service.name === name.trim());
  return (
    <dialog ref={dialog} aria-labelledby="add-files" onClose={close}>
      <form onSubmit={submit}>
        <h2 id="add-files">Add {files.length === 1 ? "a file" : `${files.length} files`}</h2>
        <ul class="files" aria-live="polite">
          {files.map((file, index) => (
            <li key={index}>
              {visible(file.name)}
              <span>{sent.has(file) ? "added" : file === sending ? "sending…" : ""}</span>
            </li>
          ))}
        </ul>
        <fieldset disabled={sending !== undefined || left.length === 0}>
          <label class="field">
            {SHOWS_FILES ? "Name" : SERVICE_TITLE}
            <input
              list="services"
              required
              pattern=".*\S.*"
              disabled={apart}
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          </label>
          <Suggestions id="services" values={services.map((service) => service.name)} />
          {!SHOWS_FILES && (
            <label class="field">
              Version (optional)
              <input value={version} onInput={(event) => setVersion(event.currentTarget.value)} />
            </label>
          )}
          {files.length > 1 && (
            <label class="check">
              <input type="checkbox" checked={apart} onChange={() => setApart(!apart)} />
              Keep each under its own name
            </label>
          )}
          {token !== undefined && (
            <TokenField label="Write token" value={token} onInput={setToken} />
          )}
        </fieldset>
        <p class="note">
          {joins
            ? `This adds to what ${visible(name.trim())} already has. `
            : "Files under one name are added up. Give spans their recording's name. "}
          {!SHOWS_FILES && "They stay on the server, for all of its readers."}
        </p>
        {failure !== undefined && <Failed failure={failure} retries={false} />}
        <Warnings warnings={warningsOf([...sent.values()])} />
        <div class="buttons">
          {left.length > 0 && (
            <button type="button" class="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
          )}
          <button type="submit" class="button main" disabled={sending !== undefined}>
            {left.length > 0 ? "Add" : "Done"}
          </button>
        </div>
      </form>
    </dialog>
  );
}
