import { useAnswer } from "../api/client";
import type { Forecast } from "../api/forecast";
import { Failed } from "../app/Answer";
import { Select } from "../app/fields";
import { type Changes, change, taken } from "../app/place";
import { type Dress, Part } from "./Part";

interface Props {
  forecast: Forecast;
  question: Changes;
  place: URLSearchParams;
}

/** Other windows are asked for apart, with one size, so the rest of the view needn't wait. */
export function Histograms({ forecast, question, place }: Props) {
  const isUsual = !place.has("aggregate") && !place.has("window");
  const cores = String(Math.ceil(forecast.recorded.cores));
  const asking = useAnswer<Forecast>(
    "forecast",
    isUsual ? null : { ...question, cores, ...taken(place, "aggregate", "window") },
  );
  const shown = asking.value ?? forecast;

  const dress: Dress = (element, drawn) =>
    element.matches(".charts") ? (
      <>
        <div class="fields">
          <Select
            label="Cut into windows of"
            options={[
              ["1", "1 second"],
              ["5", "5 seconds"],
              ["10", "10 seconds"],
              ["", "1 minute"],
            ]}
            value={place.get("window") ?? ""}
            onChange={(window) => change({ window })}
          />
          <Select
            label="Combine them by"
            options={[
              ["", "Sum"],
              ["mean", "Mean"],
              ["median", "Median"],
            ]}
            value={place.get("aggregate") ?? ""}
            onChange={(aggregate) => change({ aggregate })}
          />
          {shown.recorded.windows.length === 1 && (
            <span class="note">There is one window, so all three agree.</span>
          )}
        </div>
        {asking.failure ? (
          <Failed failure={asking.failure} />
        ) : (
          <div class="answer" aria-busy={asking.loading}>
            {drawn}
          </div>
        )}
      </>
    ) : (
      drawn
    );
  return <Part markup={shown.parts.concurrency} dress={dress} />;
}
