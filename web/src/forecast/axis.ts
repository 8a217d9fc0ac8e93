// Places things, and the pointer, along a chart that src/report/html/chart.c drew.

export type Pointing = PointerEvent & { currentTarget: Element };

export interface Axis {
  /** From 0 at the left edge to 1 at the right. */
  shareOf(value: number): number;
  /** The item whose stretch of the axis is nearest to the pointer. There must be one. */
  nearest<Item>(event: Pointing, items: Item[], stretchOf: (item: Item) => [number, number]): Item;
}

/** A chart's horizontal axis; undefined for any other element. */
export function axisOf(element: Element): Axis | undefined {
  const [kind, ...ends] = element.getAttribute("data-x")?.split(" ") ?? [];
  if (kind === undefined) {
    return undefined;
  }
  const scale = kind === "logarithmic" ? Math.log : Number;
  const [low = 0, high = 1] = ends.map((end) => scale(Number(end)));
  const shareOf = (value: number) => (scale(value) - low) / (high - low);
  return {
    shareOf,
    nearest(event, items, stretchOf) {
      const { left, width } = event.currentTarget.getBoundingClientRect();
      const share = (event.clientX - left) / width;
      const distance = ([start, end]: [number, number]) =>
        Math.max(shareOf(start) - share, share - shareOf(end));
      return items.reduce((best, item) =>
        distance(stretchOf(item)) < distance(stretchOf(best)) ? item : best,
      );
    },
  };
}
