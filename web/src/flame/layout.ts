// Where each block of a graph lies. It is worked out once, in passes over flat arrays, so that
// neither a zoom nor any depth costs more than a look at the rows that show.
import { ALL, type Graph, THIN, type Tree } from "../api/graph";
import { visible } from "../text/names";

export const ROOT = 0;

/** Columns by block. The callees come first, then the callers; both hang from the one root. */
export class Layout {
  readonly count: number;
  readonly firstCaller: number;
  readonly rootRow: number;
  readonly rowCount: number;
  /** By function, and safe to show. */
  readonly names: string[];

  private readonly functions: Int32Array;
  private readonly parents: Int32Array;
  private readonly rowNumbers: Int32Array;
  private readonly lefts: Float64Array;
  private readonly widths: Float64Array;
  /** Two values a block: NEW, then BASE. */
  private readonly selves: Float64Array;
  private readonly totals: Float64Array;
  private readonly byRow: Int32Array;
  private readonly rowStarts: Int32Array;
  /** A block's width, or the gap on its left if that is more. */
  private readonly grains: Float64Array;
  /** The place in a block's row of the next one with a larger grain, or else the row's length. */
  private readonly nextCoarser: Int32Array;

  constructor(readonly graph: Graph) {
    const deepest = (tree: Tree | null) => tree?.depth.reduce((a, b) => Math.max(a, b), 0) ?? 0;
    this.names = graph.functions.name.map(visible);
    this.firstCaller = graph.callees.depth.length;
    this.count = this.firstCaller + (graph.callers?.depth.length ?? 1) - 1;
    this.rootRow = deepest(graph.callers);
    this.rowCount = this.rootRow + deepest(graph.callees) + 1;
    this.functions = new Int32Array(this.count);
    this.parents = new Int32Array(this.count);
    this.rowNumbers = new Int32Array(this.count);
    this.lefts = new Float64Array(this.count);
    this.widths = new Float64Array(this.count);
    this.selves = new Float64Array(2 * this.count);
    this.totals = new Float64Array(2 * this.count);
    this.byRow = new Int32Array(this.count);
    this.rowStarts = new Int32Array(this.rowCount + 1);
    this.grains = new Float64Array(this.count);
    this.nextCoarser = new Int32Array(this.count);
    // The callees go last, since the root's figures are theirs.
    if (graph.callers !== null) {
      this.place(graph.callers, this.firstCaller - 1, -1);
    }
    this.place(graph.callees, 0, 1);
    this.sortIntoRows();
    for (let row = 0; row < this.rowCount; row++) {
      this.linkGrains(this.blocksOf(row));
    }
  }

  functionOf = (block: number) => this.functions[block] ?? ALL;
  parent = (block: number) => this.parents[block] ?? ROOT;
  row = (block: number) => this.rowNumbers[block] ?? 0;
  /** These two are shares of the root's width. */
  left = (block: number) => this.lefts[block] ?? 0;
  width = (block: number) => this.widths[block] ?? 0;
  /** Not scaled. Side 0 is NEW, and 1 is BASE. */
  self = (block: number, side: number) => this.selves[2 * block + side] ?? 0;
  total = (block: number, side: number) => this.totals[2 * block + side] ?? 0;
  isCaller = (block: number) => block >= this.firstCaller;

  name(block: number): string {
    const index = this.functionOf(block);
    return this.names[index] ?? (index === THIN ? "(thin frames)" : "all");
  }

  /** From left to right. */
  blocksOf(row: number): Int32Array {
    return this.byRow.subarray(this.rowStarts[row] ?? 0, this.rowStarts[row + 1] ?? 0);
  }

  /** The place in a row of the first block that ends beyond x. */
  seek(blocks: Int32Array, x: number): number {
    let low = 0;
    let high = blocks.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      const block = blocks[middle] ?? ROOT;
      if (this.left(block) + this.width(block) > x) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  /** The first place from this one on where a block, or the gap on its left, is wider than this.
   * It hops over the blocks between, so a run of thousands takes a few steps. */
  seekWide(blocks: Int32Array, from: number, width: number): number {
    let place = from;
    while (place < blocks.length && (this.grains[blocks[place] ?? ROOT] ?? 0) <= width) {
      place = this.nextCoarser[blocks[place] ?? ROOT] ?? blocks.length;
    }
    return place;
  }

  blockAt(row: number, x: number): number | null {
    const blocks = this.blocksOf(row);
    const block = blocks[this.seek(blocks, x)];
    return block !== undefined && this.left(block) <= x ? block : null;
  }

  /** The block whose width fills a row during a zoom. A zoom leaves the root's other side alone. */
  frameOf(row: number, zoom: number): number {
    return row < this.rootRow === this.isCaller(zoom) ? zoom : ROOT;
  }

  private place(tree: Tree, offset: number, direction: number): void {
    const blockOf = (node: number) => (node === 0 ? ROOT : node + offset);
    const baseScale = this.graph.base?.scale ?? 0;
    const path: number[] = [];
    tree.depth.forEach((depth, node) => {
      const block = blockOf(node);
      const now = tree.self[node] ?? 0;
      const base = tree.base_self?.[node] ?? 0;
      const width = Math.abs(now) * this.graph.new.scale + Math.abs(base) * baseScale;
      path[depth] = block;
      this.parents[block] = depth > 0 ? (path[depth - 1] ?? ROOT) : ROOT;
      this.functions[block] = tree.function[node] ?? ALL;
      this.rowNumbers[block] = this.rootRow + direction * depth;
      this.selves[2 * block] = this.totals[2 * block] = now;
      this.selves[2 * block + 1] = this.totals[2 * block + 1] = base;
      this.widths[block] = width;
    });
    for (let block = blockOf(tree.depth.length - 1); block > offset; block--) {
      const parent = this.parent(block);
      this.totals[2 * parent] = this.total(parent, 0) + this.total(block, 0);
      this.totals[2 * parent + 1] = this.total(parent, 1) + this.total(block, 1);
      this.widths[parent] = this.width(parent) + this.width(block);
    }
    const whole = this.width(ROOT) || 1;
    const next: number[] = []; // by depth: where the next block starts
    tree.depth.forEach((depth, node) => {
      const block = blockOf(node);
      this.widths[block] = this.width(block) / whole;
      this.lefts[block] = next[depth] ?? 0;
      next[depth] = this.left(block) + this.width(block);
      next[depth + 1] = this.left(block);
    });
  }

  private sortIntoRows(): void {
    const starts = this.rowStarts;
    for (const row of this.rowNumbers) {
      starts[row] = (starts[row] ?? 0) + 1;
    }
    for (let row = 1; row <= this.rowCount; row++) {
      starts[row] = (starts[row] ?? 0) + (starts[row - 1] ?? 0);
    }
    for (let block = this.count - 1; block >= 0; block--) {
      const place = (starts[this.row(block)] ?? 0) - 1;
      starts[this.row(block)] = place;
      this.byRow[place] = block;
    }
  }

  private linkGrains(blocks: Int32Array): void {
    for (let place = blocks.length - 1; place >= 0; place--) {
      const block = blocks[place] ?? ROOT;
      const before = blocks[Math.max(place - 1, 0)] ?? ROOT;
      const gap = this.left(block) - this.left(before) - this.width(before);
      const grain = Math.max(this.width(block), gap);
      this.grains[block] = grain;
      this.nextCoarser[block] = this.seekWide(blocks, place + 1, grain);
    }
  }
}
