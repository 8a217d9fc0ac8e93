import { useEffect, useState } from "preact/hooks";

/** An owner's value. A change shows at once, and reaches the owner after the frame that shows it,
 * since an owner that writes the address keeps the browser busy for about a frame. */
export function useAhead(value: string, onChange: (value: string) => void) {
  const [ahead, setAhead] = useState<string | null>(null);
  useEffect(() => {
    if (ahead !== null) {
      onChange(ahead);
      // A later change may be waiting already.
      setAhead((latest) => (latest === ahead ? null : latest));
    }
  }, [ahead]);
  return [ahead ?? value, setAhead] as const;
}
