// A pad to draw a shape on, by pointer or by keys.
import { fill, h, onKeys, svg } from "../dom";
import { clamp } from "../format";
import { canvas, scale, trace } from "./sparkline";

/** Arrow keys move between this many places. */
const PLACES = 16;

export class Sketch {
  readonly element = h("div", {
    class: "sketch",
    tabindex: 0,
    role: "application",
    "aria-label": "Drawing pad. Left and right choose a place; up and down bend the line there.",
  });
  /** From 0 at the bottom to 1 at the top. */
  private heights: number[] = [];
  private place = PLACES / 2;
  private pen?: { index: number; height: number };

  /** `finish` gets the heights after each stroke. */
  constructor(private readonly finish: (heights: number[]) => void) {
    this.element.addEventListener("pointerdown", (event) => {
      this.element.setPointerCapture(event.pointerId);
      this.drawTo(event);
    });
    this.element.addEventListener("pointermove", (event) => this.pen && this.drawTo(event));
    this.element.addEventListener("lostpointercapture", () => {
      this.pen = undefined;
      this.finish(this.heights);
    });
    onKeys(this.element, {
      ArrowLeft: () => this.move(-1),
      ArrowRight: () => this.move(1),
      ArrowUp: () => this.bend(0.1),
      ArrowDown: () => this.bend(-0.1),
    });
  }

  show(heights: number[]): void {
    this.heights = heights;
    const caret = svg("path", { class: "trace caret", d: `M${(100 * this.place) / PLACES} 0v100` });
    fill(this.element, canvas("", "", caret, trace("main", heights, scale([0, 1], 100, 0))));
  }

  private drawTo(event: PointerEvent): void {
    const box = this.element.getBoundingClientRect();
    const across = clamp((event.clientX - box.left) / box.width, 0, 1);
    const index = Math.round(across * (this.heights.length - 1));
    const height = clamp((box.bottom - event.clientY) / box.height, 0, 1);
    const from = this.pen ?? { index, height };
    const steps = Math.abs(index - from.index);
    for (let step = 0; step <= steps; step++) {
      const share = step / Math.max(1, steps);
      const between = index + Math.sign(from.index - index) * step;
      this.heights[between] = height + (from.height - height) * share;
    }
    this.pen = { index, height };
    this.show(this.heights);
  }

  private move(places: number): void {
    this.place = clamp(this.place + places, 0, PLACES);
    this.show(this.heights);
  }

  private bend(rise: number): void {
    const placeOf = scale([0, this.heights.length - 1], 0, PLACES);
    const pull = (index: number) => Math.max(0, 1 - Math.abs(placeOf(index) - this.place));
    this.show(this.heights.map((height, index) => clamp(height + rise * pull(index), 0, 1)));
    this.finish(this.heights);
  }
}
