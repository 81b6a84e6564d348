// A recording, and the other places where a brushed stretch of it occurs.
import { collect, type Job } from "../api";
import { Funnel } from "../charts/funnel";
import { Overlay } from "../charts/overlay";
import { CodeCard, cli, curl, literal, python } from "../code";
import { type Child, h } from "../dom";
import * as fields from "../fields";
import { decimal, duration, plural } from "../format";
import { around, place } from "../links";
import type { Match } from "../messages";
import type { Page } from "../page";
import { shapeOf } from "../read";
import { Task } from "../task";
import { card, columns, legend, Ranking } from "../widgets";
import { type Pattern, stretchSource, Watch } from "./watch";
import { Zoom } from "./zoom";

/** Matches that are drawn without being chosen. */
const MOST_DRAWN = 10;

interface Answer {
  pattern: Pattern;
  matches: Match[];
  /** The pattern's, and then those of the best matches. */
  shapes: number[][];
}

export class ExploreView {
  readonly elements: Child;
  private readonly zoom: Zoom;
  private readonly watch: Watch;
  private readonly overlay: Overlay;
  private readonly drawing: Task;
  private readonly ranking = new Ranking((pick) => this.choose(pick));
  private readonly funnel = new Funnel();
  private readonly code = new CodeCard();
  private answer?: Answer;

  constructor(private readonly page: Page) {
    this.zoom = new Zoom(page, (source, start, length) =>
      page.go({ source, start, length, pick: undefined }),
    );
    this.watch = new Watch(page, () => this.zoom.refresh());
    this.overlay = new Overlay(page.signal, "The pattern with its matches over it", 220);
    this.drawing = new Task(page.signal, this.overlay.element);
    const toolbar = h(
      "div",
      { class: "toolbar" },
      fields.field(page, "start", "Pattern start", { min: 0 }),
      fields.field(page, "length", "Length", { min: 1 }),
      fields.comparisonFields(page),
      fields.field(page, "k", "Matches", { placeholder: "5", min: 1, max: 1000 }),
      fields.spacingField(page),
      fields.filterField(page),
    );
    const shapes = card("Pattern and matches", this.drawing.status, this.overlay.element);
    shapes.append(legend({ main: "Pattern", chosen: "Chosen match", other: "Other matches" }));
    const results = columns(
      [shapes, this.watch.element],
      [card("Best matches", "", this.ranking.element), this.funnel.element],
    );
    const task = new Task(page.signal, results);
    const controls = h("div", { class: "card controls" }, toolbar);
    this.elements = [this.zoom.element, controls, task.status, results, this.code.element];

    const names = ["source", "start", "length", "k", "spacing", "where", "channel"];
    page.on([...names, ...fields.comparisonNames(page)], () => {
      this.answer = undefined;
      this.drawing.cancel();
      this.watch.stop();
      this.zoom.mark([]);
      if (this.hasPattern) task.run("Finding", (job) => this.find(job));
      else task.rest("Drag over the recording, or give a start and a length, to find a pattern.");
    });
    page.on(["pick"], () => this.showChosen());
    page.on(
      ["id", "from", "to", "start", "length"],
      () => this.hasPattern || this.showOutlineCode(),
    );
    this.zoom.id.onRead = () => this.hasPattern || this.showOutlineCode();
  }

  private get hasPattern(): boolean {
    return this.page.text("start") !== undefined && this.page.text("length") !== undefined;
  }

  private async find(job: Job): Promise<Child> {
    const { page } = this;
    const id = page.text("source") ?? (await this.zoom.id.read(job));
    const [start = 0, length = 0] = [page.number("start"), page.number("length")];
    const pattern = { id, start, length };
    const stretch = { id, start: String(start), end: String(start + length) };
    const comparison = fields.comparison(page);
    const options = { k: page.number("k") ?? 5, spacing: page.text("spacing") };
    const scope = { collection: page.name, comparison, filter: fields.filter(page) };
    const request = { ...scope, patterns: [pattern], ...options };
    const keywords = { ...options, ...comparison, where: page.text("where") };
    this.code.show({
      cli: cli("find", page, { ...pattern, ...keywords }),
      python: python(page, "find", keywords, stretchSource(pattern)),
      curl: curl("Find", request),
    });
    this.zoom.mark([{ ...stretch, role: "main" }]);

    const { replies, last } = await collect("Find", request, job);
    const matches = replies.flatMap((reply) => reply.matches);
    const drawn = [stretch, ...matches.slice(0, MOST_DRAWN)];
    const shapes = await Promise.all(drawn.map((item) => shapeOf(page, item, job)));

    this.answer = { pattern, matches, shapes };
    this.ranking.show(
      ["Place", "#Distance"],
      matches.map((match) => [place(match), decimal(match.distance)]),
      last.note || "No stretch qualifies.",
    );
    this.funnel.show(last.report);
    this.watch.offer(pattern, matches.at(-1)?.distance);
    this.showChosen();
    const among = plural(last.report.candidates, "stretch", "stretches");
    const found = `${plural(matches.length, "match", "matches")} among ${among}`;
    const summary = `${found} in ${duration(last.report.seconds)}`;
    return [h("b", {}, summary), ` · ${last.settings.description}`];
  }

  private choose(pick: number): void {
    const match = this.answer?.matches[pick];
    if (!this.answer || !match) return;
    const elsewhere = match.id !== this.answer.pattern.id && { source: this.answer.pattern.id };
    this.page.go({ pick, ...elsewhere, ...(this.zoom.shows(match) ? {} : around(match)) });
  }

  private showChosen(): void {
    if (!this.answer) return;
    const { pattern, matches, shapes } = this.answer;
    const pick = this.page.index("pick", matches.length);
    const match = matches[pick];
    this.ranking.mark(pick);
    this.zoom.mark([
      ...matches.map((each, index) => ({
        ...each,
        role: index === pick ? ("chosen" as const) : ("other" as const),
        text: String(index + 1),
      })),
      { ...pattern, end: pattern.start + pattern.length, role: "main", text: "Pattern" },
    ]);
    this.drawing.run("Loading", async (job) => {
      const [main = [], ...others] = shapes;
      const chosen = others[pick] ?? (match && (await shapeOf(this.page, match, job)));
      this.overlay.show({ main, chosen, others });
      return "Normalised as they are compared. Choose a match to go there.";
    });
  }

  private showOutlineCode(): void {
    const { page } = this;
    const id = this.zoom.id.value;
    const start = Number(page.text("from")) || undefined;
    const length = Number(page.text("to")) - (start ?? 0) || undefined;
    this.code.show({
      cli: cli("get", page, { start, length }, id),
      python: python(page, "read", { start, length }, literal(id)),
      curl: curl("Outline", { collection: page.name, id, start, length }),
    });
  }
}
