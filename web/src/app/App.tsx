import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { askAgain, Failure, isLost, isSignedIn, signOut, useAnswer } from "../api/client";
import type { Services } from "../api/services";
import { Explore } from "../explore/Explore";
import { Fleet } from "../fleet/Fleet";
import { Forecast } from "../forecast/Forecast";
import { visible } from "../text/names";
import { Failed, Waiting, Warnings } from "./Answer";
import { FileDrop } from "./FileDrop";
import { Link } from "./Link";
import { addressOf, usePlace } from "./place";
import { SignIn } from "./SignIn";
import { HOME, SERVICE_TITLE, SHOWS_FILES } from "./served";
import { ThemeSwitch } from "./ThemeSwitch";

const FLEET = { name: "fleet", title: "Fleet", View: Fleet };
const VIEWS = [
  FLEET,
  { name: "forecast", title: "Forecast", View: Forecast },
  { name: "explore", title: "Explore", View: Explore },
];

/** A view that throws would otherwise leave its old figures under the new choices. */
function Guarded({ children }: { children: ComponentChildren }) {
  const [thrown, reset] = useErrorBoundary((error) => console.error(error));
  useEffect(reset, [location.search]);
  const remedy = "Go back, or choose a view above. The browser's console has the cause.";
  const failure = new Failure(0, "this view can't be drawn", remedy);
  return thrown ? <Failed failure={failure} retries={false} /> : children;
}

export function App() {
  const place = usePlace();
  const named = (wanted: string | null) => VIEWS.find(({ name }) => name === wanted);
  const view = named(place.get("view")) ?? named(HOME) ?? FLEET;
  const asking = useAnswer<Services>("services", {});
  const isRefused = asking.failure?.status === 401 || asking.failure?.status === 403;

  // The last list outlives a failure, so that a view's controls stay.
  const known = useRef<Services>(undefined);
  known.current = isRefused ? undefined : (asking.value ?? known.current);
  const services = known.current?.services ?? [];
  const wanted = view === FLEET ? null : place.get("service");
  const service = services.find(({ name }) => name === wanted) ?? services[0];
  const isMissing = wanted && service !== undefined && service.name !== wanted;

  const subject = view === FLEET || service === undefined ? "" : `${visible(service.name)} · `;
  useEffect(() => {
    document.title = `${subject}${view.title} · corecast`;
  }, [subject, view]);

  function content() {
    if (isRefused) {
      return <SignIn />;
    }
    if (known.current === undefined || (isMissing && asking.loading)) {
      return asking.failure ? <Failed failure={asking.failure} /> : <Waiting>Loading…</Waiting>;
    }
    const missing = `There is no ${SERVICE_TITLE.toLowerCase()} “${wanted}”, so this is ${service?.name}.`;
    return (
      <Guarded>
        <Warnings warnings={[...(isMissing ? [missing] : []), ...known.current.warnings]} />
        <view.View services={services} service={service} place={place} />
      </Guarded>
    );
  }

  return (
    <>
      <header class="bar">
        <b>corecast</b>
        <nav class="tabs" aria-label="Views">
          {VIEWS.map(({ name, title }) => (
            <Link key={name} to={addressOf(name)} current={name === view.name}>
              {title}
            </Link>
          ))}
        </nav>
        <div class="bar-tools">
          {!isRefused && !SHOWS_FILES && (
            <button type="button" onClick={askAgain}>
              Refresh
            </button>
          )}
          {!isRefused && <FileDrop services={services} />}
          <ThemeSwitch />
          {!isRefused && isSignedIn() && (
            <button type="button" onClick={signOut}>
              Sign out
            </button>
          )}
        </div>
      </header>
      <div class="lost" role="status">
        {isLost.use() && <p>The server doesn't answer. The page goes on when it is back.</p>}
      </div>
      <main>{content()}</main>
    </>
  );
}
