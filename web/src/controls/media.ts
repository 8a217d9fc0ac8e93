import { useEffect, useState } from "preact/hooks";

/** Whether a media query holds. The component is drawn again when that changes. */
export function useMedia(query: string): boolean {
  const [, setChanges] = useState(0);
  useEffect(() => {
    const media = matchMedia(query);
    const update = () => setChanges((changes) => changes + 1);
    media.addEventListener("change", update);
    return () => media.removeEventListener("change", update);
  }, [query]);
  return matchMedia(query).matches;
}

/** The style sheets change their layout at the same width. */
export function useNarrow(): boolean {
  return useMedia("(max-width: 720px)");
}
