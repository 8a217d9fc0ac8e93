// Draws the rows that show. Blocks too thin to see are drawn together, as one faint strip.
import { labelOf } from "../text/names";
import { type Colouring, colourOf, type Palette } from "./colours";
import { type Layout, ROOT } from "./layout";
import type { Marks } from "./search";

export const ROW_HEIGHT = 20;
const FONT = '11.5px ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace';
const PADDING = 4;
const THINNEST = 2;
const SLACK = 1e-6; // for rounding errors
const FEWEST_LETTERS = 4;
const FADE_ABOVE = 24;
const FADE_BELOW = 40;

/** Lengths are in CSS pixels. */
export interface Scene {
  layout: Layout;
  zoom: number;
  marks: Marks | null;
  colouring: Colouring;
  palette: Palette;
  width: number;
}

/** Where a block starts and ends, cut to the scene's width. */
export function edgesOf({ layout, zoom, width }: Scene, block: number): [number, number] {
  const frame = layout.frameOf(layout.row(block), zoom);
  const scale = width / layout.width(frame);
  const left = (layout.left(block) - layout.left(frame)) * scale;
  return [Math.max(0, left), Math.min(width, left + layout.width(block) * scale)];
}

/** A run of thin blocks, and one of them that is marked. */
interface Strip {
  left: number;
  right: number;
  marked: number | null;
}

/** Setting a colour costs more than drawing does, so drawings wait to be done a colour at a time. */
class Batch {
  private readonly byColour = new Map<string, (() => void)[]>();

  add(colour: string, draw: () => void): void {
    const drawings = this.byColour.get(colour);
    if (drawings === undefined) {
      this.byColour.set(colour, [draw]);
    } else {
      drawings.push(draw);
    }
  }

  draw(context: CanvasRenderingContext2D): void {
    for (const [colour, drawings] of this.byColour) {
      context.fillStyle = colour;
      for (const draw of drawings) {
        draw();
      }
    }
  }
}

class Painter {
  private readonly letterWidth: number;
  private readonly cutBlocks = new Batch();
  private readonly blocks = new Batch();
  private readonly strips = new Batch();
  private readonly labels = new Batch();

  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly scene: Scene,
    private readonly ratio: number,
  ) {
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.font = FONT;
    context.textBaseline = "middle";
    this.letterWidth = context.measureText("0").width;
  }

  row(row: number, top: number): void {
    const { layout, zoom, marks, width } = this.scene;
    const frame = layout.frameOf(row, zoom);
    const origin = layout.left(frame);
    const scale = width / layout.width(frame);
    const blocks = layout.blocksOf(row);
    const beyond = layout.seek(blocks, origin + layout.width(frame));
    const strip: Strip = { left: 0, right: 0, marked: null };
    for (let place = layout.seek(blocks, origin); place < blocks.length; place++) {
      const block = blocks[place] ?? ROOT;
      const start = (layout.left(block) - origin) * scale;
      if (start >= width - SLACK) {
        break;
      }
      const left = Math.max(0, start);
      const right = Math.min(width, start + layout.width(block) * scale);
      const isMarked = marks?.[layout.functionOf(block)] === 1;
      if (right - left >= THINNEST) {
        this.block(block, left, right, top, marks === null || isMarked);
      } else if (right > SLACK) {
        const turns = isMarked !== (strip.marked !== null) && left - strip.left >= 1;
        if (turns || left - strip.right >= THINNEST) {
          this.strip(strip, top);
          strip.left = left;
          strip.marked = null;
        }
        strip.right = right;
        strip.marked ??= isMarked ? block : null;
        if (marks === null) {
          // The strip goes on to the next wide block or gap, so only its last block matters.
          const wide = layout.seekWide(blocks, place + 1, (THINNEST - SLACK) / scale);
          place = Math.max(place, Math.min(wide, beyond) - 1);
          const last = blocks[place] ?? ROOT;
          strip.right = (layout.left(last) + layout.width(last) - origin) * scale;
        }
      }
    }
    this.strip(strip, top);
  }

  /** Draws the rows that were added. */
  finish(): void {
    this.context.globalAlpha = 0.45;
    this.cutBlocks.draw(this.context);
    this.context.globalAlpha = 1;
    this.blocks.draw(this.context);
    this.strips.draw(this.context);
    this.labels.draw(this.context);
  }

  /** Rubs out more and more, from `inner` to the canvas's `edge`. A CSS mask would do the same, but
   * doubles the compositor's work where there is no GPU. */
  fade(inner: number, edge: number): void {
    const { context } = this;
    const gradient = context.createLinearGradient(0, inner, 0, edge);
    gradient.addColorStop(0, "#0000");
    gradient.addColorStop(1, "#000d");
    context.save();
    context.globalCompositeOperation = "destination-out";
    context.fillStyle = gradient;
    context.fillRect(0, inner, this.scene.width + 1, edge - inner);
    context.restore();
  }

  private strip({ left, right, marked }: Strip, top: number): void {
    if (right > left) {
      const { marks, palette } = this.scene;
      const plain = marks === null ? palette.thin : palette.faint;
      this.strips.add(marked === null ? plain : this.colour(marked), this.box(left, right, top));
    }
  }

  private colour(block: number): string {
    return colourOf(this.scene.layout, block, this.scene.colouring, this.scene.palette);
  }

  /** On whole device pixels, so that edges stay sharp. */
  private box(left: number, right: number, top: number): () => void {
    const width = Math.max(this.snap(right - 1) - this.snap(left), 1 / this.ratio);
    return () =>
      this.context.fillRect(this.snap(left), this.snap(top), width, this.snap(ROW_HEIGHT - 1));
  }

  private snap(length: number): number {
    return Math.round(length * this.ratio) / this.ratio;
  }

  private block(block: number, left: number, right: number, top: number, isLit: boolean): void {
    const { layout, zoom, palette } = this.scene;
    const row = layout.row(block);
    const depth = (of: number) => Math.abs(of - layout.rootRow);
    // These are wider than they can be drawn.
    const isCut = layout.frameOf(row, zoom) === zoom && depth(row) < depth(layout.row(zoom));
    const batch = isCut && isLit ? this.cutBlocks : this.blocks;
    batch.add(isLit ? this.colour(block) : palette.faint, this.box(left, right, top));
    if (block === ROOT && layout.graph.callers !== null) {
      this.labels.add(palette.ink, () => {
        this.context.strokeStyle = palette.ink;
        this.context.lineWidth = 2;
        this.context.strokeRect(left + 1, top + 1, right - left - 3, ROW_HEIGHT - 3);
      });
    }
    const room = right - left - 2 * PADDING;
    const letters = Math.floor(room / this.letterWidth);
    if (letters >= FEWEST_LETTERS) {
      const label = labelOf(layout.name(block), letters);
      this.labels.add(isLit ? palette.ink : palette.faintInk, () =>
        this.context.fillText(label, left + PADDING, top + ROW_HEIGHT / 2, room),
      );
    }
  }
}

/** Fills the canvas with the part of the scene that starts `scroll` pixels down. */
export function paint(
  canvas: HTMLCanvasElement,
  scene: Scene,
  scroll: number,
  height: number,
): void {
  const ratio = window.devicePixelRatio;
  const [across, down] = [Math.round(scene.width * ratio), Math.round(height * ratio)];
  if (canvas.width !== across || canvas.height !== down) {
    canvas.width = across;
    canvas.height = down;
  }
  const context = canvas.getContext("2d");
  if (context === null) {
    return;
  }
  const painter = new Painter(context, scene, ratio);
  context.clearRect(0, 0, scene.width + 1, height + 1);
  const end = Math.min(scene.layout.rowCount, Math.ceil((scroll + height) / ROW_HEIGHT));
  for (let row = Math.max(0, Math.floor(scroll / ROW_HEIGHT)); row < end; row++) {
    painter.row(row, row * ROW_HEIGHT - scroll);
  }
  painter.finish();
  // Scroll bars may be hidden, so an edge fades where there is more.
  if (scroll > 1) {
    painter.fade(FADE_ABOVE, 0);
  }
  if (scroll + height < scene.layout.rowCount * ROW_HEIGHT - 1) {
    painter.fade(height - FADE_BELOW, down / ratio);
  }
}
