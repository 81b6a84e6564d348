// One recording at any zoom, above a strip that shows all of it.
import { call, type Job } from "../api";
import { type Mark, Timeline } from "../charts/timeline";
import { button, type Child, h, onKeys } from "../dom";
import { channelField, IdField } from "../fields";
import { clamp, count, plural, time } from "../format";
import type { Match, Outline } from "../messages";
import type { Page } from "../page";
import { Task } from "../task";

/** A longer brush zooms. Longer patterns can be typed. */
const LONGEST_BRUSH = 5000;
const NARROWEST_ZOOM = 10;
const KEYS = "Plus and minus zoom, the arrows move, Home shows all, and Enter finds the middle.";

export class Zoom {
  readonly element: HTMLElement;
  readonly id: IdField;
  private readonly detail: Timeline;
  private readonly strip: Timeline;
  private readonly task: Task;
  private whole?: Outline;
  /** The range that was last asked for. It is ahead of the screen while that loads. */
  private range: [number, number] = [0, 1];
  private marks: (Mark & { id: string })[] = [];

  /** `select` gets each stretch that is brushed. */
  constructor(
    private readonly page: Page,
    private readonly select: (id: string, start: number, length: number) => void,
  ) {
    const forgotten = ["from", "to", "source", "start", "length", "pick"].map((name) => [name, ""]);
    this.id = new IdField(page, "Recording", Object.fromEntries(forgotten));
    this.detail = new Timeline(page, `The recording. ${KEYS}`, 220, "detail");
    this.strip = new Timeline(page, "The whole recording", 44, "strip");
    const charts = h("div", {}, this.detail.element, this.strip.element);
    this.task = new Task(page.signal, charts);

    const actions = {
      ArrowLeft: () => this.pan(-0.25),
      ArrowRight: () => this.pan(0.25),
      "+": () => this.scale(0.5),
      "-": () => this.scale(2),
      Home: () => page.go({ from: undefined, to: undefined }),
    };
    const tools = h(
      "div",
      { class: "switch", role: "group", "aria-label": "Zoom" },
      button("←", actions.ArrowLeft, { "aria-label": "Move left" }),
      button("→", actions.ArrowRight, { "aria-label": "Move right" }),
      button("+", actions["+"], { "aria-label": "Zoom in" }),
      button("−", actions["-"], { "aria-label": "Zoom out" }),
      button("Show all", actions.Home),
    );
    this.detail.element.tabIndex = 0;
    this.detail.element.role = "application";
    onKeys(this.detail.element, { ...actions, "=": actions["+"], Enter: () => this.brushMiddle() });
    this.detail.element.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.detail.onDrag((start, end) => this.brush(start, end));
    this.strip.onDrag(
      (from, to) => page.go({ from, to }),
      (position) => this.pan((position - this.middle) / this.span),
    );

    const advice =
      `Drag over up to ${count(LONGEST_BRUSH)} points to find where else they occur. ` +
      "A longer drag zooms, as do Ctrl with the wheel and a drag on the strip.";
    this.element = h(
      "section",
      { class: "card" },
      h("div", { class: "toolbar" }, this.id.element, channelField(page), tools),
      h("div", { class: "row" }, this.task.status, this.detail.readout),
      charts,
      h("p", { class: "note" }, advice),
      h("p", { class: "note keys" }, KEYS),
    );
    page.on(["id", "channel"], () => {
      this.whole = undefined;
    });
    page.on(["id", "channel", "from", "to"], () => this.task.run("Loading", (j) => this.load(j)));
  }

  /** Takes in the points that have arrived since. */
  refresh(): void {
    if (this.task.busy) return;
    this.task.run("", async (job) => {
      await this.loadWhole(job);
      return this.load(job);
    });
  }

  mark(marks: (Mark & { id: string })[]): void {
    this.marks = marks;
    const here = marks.filter(({ id }) => id === this.whole?.info.id);
    const [start, end] = this.range;
    this.detail.mark(here);
    this.strip.mark([...(this.zoomed ? [{ start, end, role: "window" as const }] : []), ...here]);
  }

  /** Whether the stretch is on screen, and large enough to make out. */
  shows({ id, start, end }: Match): boolean {
    const inside = Number(start) >= this.range[0] && Number(end) <= this.range[1];
    return id === this.whole?.info.id && inside && Number(end) - Number(start) > this.span / 50;
  }

  private get zoomed(): boolean {
    return this.page.text("from") !== undefined || this.page.text("to") !== undefined;
  }

  private get span(): number {
    return this.range[1] - this.range[0];
  }

  private get middle(): number {
    return this.range[0] + this.span / 2;
  }

  private async loadWhole(job: Job): Promise<Outline> {
    const request = { id: await this.id.read(job), pixels: this.detail.pixels };
    this.whole = await call("Outline", { collection: this.page.name, ...request }, job);
    this.strip.show(this.whole);
    return this.whole;
  }

  private async load(job: Job): Promise<Child> {
    const { page } = this;
    const whole = this.whole ?? (await this.loadWhole(job));
    const { id, clock, first_position, length } = whole.info;
    const [first, last] = [Number(first_position), Number(length)];
    const to = Math.min(last, Math.max(first + 1, Math.round(page.number("to") ?? last)));
    const from = clamp(Math.round(page.number("from") ?? first), first, to - 1);
    this.range = [from, to];
    const range = { id, start: from, length: to - from, pixels: this.detail.pixels };
    const request = { collection: page.name, ...range };
    const outline = this.zoomed ? await call("Outline", request, job) : whole;
    this.detail.show(outline);
    this.mark(this.marks);

    const when = outline.times[0];
    const shown = this.zoomed ? `${count(to - from)} of ` : "";
    return [
      h("b", {}, `${shown}${plural(last - first, "point")}`),
      ` · positions ${count(from)} to ${count(to - 1)}`,
      when !== undefined && `, from ${time(when, clock)}`,
    ];
  }

  private zoomTo(start: number, span: number): void {
    if (!this.whole) return;
    const [first, last] = this.strip.range;
    const length = Math.min(last - first, Math.max(NARROWEST_ZOOM, Math.round(span)));
    const from = clamp(Math.round(start), first, last - length);
    const all = length === last - first;
    this.page.adjust(all ? { from: undefined, to: undefined } : { from, to: from + length });
  }

  private scale(factor: number, fixed = this.middle): void {
    this.zoomTo(fixed - (fixed - this.range[0]) * factor, this.span * factor);
  }

  private pan(screens: number): void {
    this.zoomTo(this.range[0] + this.span * screens, this.span);
  }

  /** A pinch on a touchpad comes as the wheel with Ctrl. The wheel alone scrolls the page. */
  private wheel(event: WheelEvent): void {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.scale(2 ** clamp(event.deltaY / 100, -1, 1), this.detail.positionOf(event));
  }

  private brush(start: number, end: number): void {
    if (end - start > LONGEST_BRUSH) this.page.go({ from: start, to: end });
    else if (this.whole) this.select(this.whole.info.id, start, end - start);
  }

  private brushMiddle(): void {
    const reach = Math.max(1, this.span / 10);
    this.brush(Math.round(this.middle - reach), Math.round(this.middle + reach));
  }
}
