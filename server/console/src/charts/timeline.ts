// A recording in outline, with stretches marked on it.
import { fill, h } from "../dom";
import { channelOf } from "../fields";
import { clamp, count, decimal, time } from "../format";
import type { Double, Int, Outline } from "../messages";
import type { Page } from "../page";
import { color } from "../theme";
import { axis, line, Plot, valueAxis, wholeTick } from "./plot";

export interface Mark {
  start: Int | number;
  end: Int | number;
  /** A class of the style sheet. */
  role: "main" | "chosen" | "other" | "window";
  text?: string;
}

/** A drag of fewer pixels is a click. */
const LEAST_DRAG = 4;

export class Timeline extends Plot {
  /** The position, the time and the values under the pointer. */
  readonly readout = h("span", { class: "readout" });
  private readonly layer = h("div", { class: "marks" });
  private marks: Mark[] = [];
  private dragged: Mark[] = [];
  private outline?: Outline;

  /** A "map" is grey, so that its marks stand out. A "strip" is a map without axes. */
  constructor(
    private readonly page: Page,
    label: string,
    height: number,
    private readonly kind: "detail" | "map" | "strip",
  ) {
    super(page.signal, label, height);
    this.element.classList.add(kind);
    this.element.addEventListener("pointermove", (event) => this.describe(this.positionOf(event)));
    this.element.addEventListener("pointerleave", () => fill(this.readout));
  }

  /** As many as the screen can show and the server allows. */
  get pixels(): number {
    const width = this.element.clientWidth || innerWidth;
    const most = Math.floor(65536 / this.page.collection.settings.channels);
    return Math.min(most, Math.round(width * Math.min(2, devicePixelRatio)));
  }

  /** The first position on screen, and the one after the last. */
  get range(): [number, number] {
    const end = Number(this.outline?.end ?? 1);
    return [Number(this.outline?.starts[0] ?? end - 1), end];
  }

  show(outline: Outline): void {
    this.outline = outline;
    const column = (values: Double[]) =>
      channelOf(this.page, values).map((value) => (Number.isNaN(value) ? null : value));
    const space = 50 + 7 * count(outline.end).length;
    const bare = this.kind === "strip";
    const role = this.kind === "detail" ? "trace" : "outline";
    const chart = this.draw(
      [outline.starts.map(Number), column(outline.greatest), column(outline.least)],
      [line(role, 1), line(role, 1)],
      {
        scales: { x: { time: false, range: this.range } },
        bands: [{ series: [1, 2], fill: color(role) }],
        axes: bare ? [{ show: false }, { show: false }] : [axis(wholeTick, { space }), valueAxis()],
        padding: bare ? [0, 0, 0, 0] : [8, space / 3, 0, 0],
      },
    );
    chart.over.append(this.layer);
    this.mark(this.marks);
  }

  mark(marks: Mark[]): void {
    this.marks = marks;
    const [from, to] = this.range;
    const share = (position: Int | number) => clamp((Number(position) - from) / (to - from), 0, 1);
    const all = [...marks, ...this.dragged];
    const visible = all.filter(({ start, end }) => Number(end) > from && Number(start) < to);
    const elements = visible.map(({ start, end, role, text }) => {
      const caption = text && this.kind !== "strip" && h("b", {}, text);
      const element = h("div", { class: `mark ${role}` }, caption);
      element.style.left = `${100 * share(start)}%`;
      element.style.width = `${100 * (share(end) - share(start))}%`;
      return element;
    });
    fill(this.layer, elements);
  }

  positionOf({ clientX }: MouseEvent): number {
    const box = this.layer.getBoundingClientRect();
    const [from, to] = this.range;
    return Math.round(from + (to - from) * clamp((clientX - box.left) / box.width, 0, 1));
  }

  /** After a drag, `brush` gets its ends. After a click, `click` gets the position. */
  onDrag(brush: (start: number, end: number) => void, click?: (position: number) => void): void {
    let press: { x: number; position: number } | undefined;
    const span = (from: number, event: MouseEvent) => {
      const to = this.positionOf(event);
      return { start: Math.min(from, to), end: Math.max(from, to) };
    };
    this.element.classList.add("brushable");
    this.element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !this.outline) return;
      this.element.setPointerCapture(event.pointerId);
      press = { x: event.clientX, position: this.positionOf(event) };
    });
    this.element.addEventListener("pointermove", (event) => {
      if (!press) return;
      this.dragged = [{ ...span(press.position, event), role: "window" }];
      this.mark(this.marks);
    });
    this.element.addEventListener("pointerup", (event) => {
      if (!press) return;
      const { start, end } = span(press.position, event);
      if (Math.abs(event.clientX - press.x) < LEAST_DRAG) click?.(press.position);
      else if (end - start > 1) brush(start, end);
    });
    this.element.addEventListener("lostpointercapture", () => {
      press = undefined;
      this.dragged = [];
      this.mark(this.marks);
    });
  }

  private describe(position: number): void {
    if (!this.chart || !this.outline) return;
    const pixel = this.chart.valToIdx(position);
    const [start, greatest, least] = this.chart.data.map((column) => column[pixel]);
    const when = this.outline.times[pixel];
    const ends = [least, greatest].map((value) => (value == null ? "gap" : decimal(value)));
    const parts = [
      `position ${count(start ?? position)}`,
      when !== undefined && time(when, this.outline.info.clock),
      [...new Set(ends)].join(" to "),
    ];
    fill(this.readout, parts.filter(Boolean).join(" · "));
  }
}
