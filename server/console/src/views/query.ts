// The query of a search: a stored series, pasted values or a drawn shape.
import type { Job } from "../api";
import { Sketch } from "../charts/sketch";
import { extent, scale } from "../charts/sparkline";
import { h } from "../dom";
import { bind, IdField, labelled } from "../fields";
import { clamp, decimal } from "../format";
import type { Page } from "../page";
import { previews } from "../read";
import { Switch } from "../widgets";

export type Query = { id: string } | { values: number[]; channels: number };
type Source = "id" | "paste" | "draw";

const MOST_DRAWN_POINTS = 256;

/** Numbers with anything between them that a file or a program would print. ":" ends a channel. */
function parseValues(text: string): { values: number[]; channels: number } {
  const channels = text.split(":").map((part) => part.split(/[\s,;[\]()]+/).filter(Boolean));
  const words = channels.flat();
  const bad = words.findIndex((word) => !Number.isFinite(Number(word)));
  if (bad >= 0) throw new Error(`Value ${bad + 1} is no finite number: “${words[bad]}”.`);
  if (channels.some((channel) => channel.length !== channels[0]?.length)) {
    throw new Error("Each channel needs the same number of values.");
  }
  return { values: words.map(Number), channels: channels.length };
}

export class QueryInput {
  static readonly names = ["by", "id", "values", "shape"];
  /** What goes into the toolbar, and what goes beneath it. */
  readonly fields: HTMLElement[];
  readonly panels: HTMLElement[];
  private readonly id: IdField;

  constructor(private readonly page: Page) {
    const choices = { id: "Stored", paste: "Paste", draw: "Draw" };
    const sources = new Switch<Source>("Query", choices, (by) => page.go({ by, pick: undefined }));
    if (page.collection.settings.channels > 1) sources.element.lastElementChild?.remove();
    this.id = new IdField(page, "Series", { pick: undefined });

    const text = h("textarea", { name: "values", rows: 3, placeholder: "0.1, 0.4, 1.2, 0.7, …" });
    bind(page, "values", text, { pick: undefined });
    text.addEventListener("input", () => page.adjust({ values: text.value, pick: undefined }));
    const paste = labelled("Values, split by commas or blanks. A colon ends a channel.", text);

    const sketch = new Sketch((heights) => {
      const shape = heights.map((height) => Math.round(100 * height)).join("-");
      page.go({ shape, pick: undefined });
    });
    const hint = h("span", {}, "Drag to draw, or use the arrow keys.");
    const draw = h("div", { class: "field" }, hint, sketch.element);
    page.on(["shape"], () => sketch.show(this.heights()));

    page.on(["by"], () => {
      sources.mark(this.source);
      this.id.element.hidden = this.source !== "id";
      paste.hidden = this.source !== "paste";
      draw.hidden = this.source !== "draw";
    });
    const title = h("span", {}, "Query");
    this.fields = [h("div", { class: "field" }, title, sources.element), this.id.element];
    this.panels = [paste, draw];
  }

  /** What to do before there is a query. Empty if there is one. */
  get hint(): string {
    if (this.source === "paste" && !this.page.text("values")?.trim()) {
      return "Paste some values to see the series nearest to them.";
    }
    if (this.source === "draw" && !this.page.text("shape")) {
      return "Draw a shape to see the series nearest to it.";
    }
    return "";
  }

  async read(job: Job): Promise<Query> {
    if (this.source === "paste") return parseValues(this.page.text("values") ?? "");
    const id = await this.id.read(job);
    if (this.source === "id") return { id };

    if (this.page.collection.settings.normalize === "NORMALIZE_Z") {
      return { values: this.heights(), channels: 1 };
    }

    // Where the scale matters, the pad spans a stored series' values.
    const [sample = []] = await previews(this.page.collection, [id], job);
    const [least, greatest] = extent(sample);
    const value = scale([0, 1], least, greatest > least ? greatest : least + 1);
    const values = this.heights().map((height) => Number(decimal(value(height), 6)));
    return { values, channels: 1 };
  }

  private get source(): Source {
    const by = this.page.text("by");
    return by === "paste" || by === "draw" ? by : "id";
  }

  private heights(): number[] {
    const shape = this.page.text("shape");
    if (shape) return shape.split("-").map((word) => clamp(Number(word) / 100 || 0, 0, 1));
    const { point_count, series_count } = this.page.collection;
    const usual = Math.round(Number(point_count) / Number(series_count));
    return new Array(clamp(usual, 2, MOST_DRAWN_POINTS)).fill(0.3);
  }
}
