// Anomalies and motifs. Both are ranked pairs: an item, and the one that is nearest to it.
import { call, type Job } from "../api";
import { Funnel } from "../charts/funnel";
import { Overlay } from "../charts/overlay";
import { type Mark, Timeline } from "../charts/timeline";
import { type Child, fill, h } from "../dom";
import * as fields from "../fields";
import { count, decimal, duration, plural } from "../format";
import { itemLink, place } from "../links";
import type { Coverage, Match, Outline } from "../messages";
import type { Page } from "../page";
import { shapeOf } from "../read";
import { Task } from "../task";
import { card, chip, columns, legend, name, Ranking } from "../widgets";
import { longJob } from "./long_job";

/** The item in focus, and its partner. */
type Pair = [Match, Match];

const DEFAULT_K = 5;

class Pairs {
  readonly element: HTMLElement;
  private readonly overlay: Overlay;
  private readonly timeline: Timeline;
  private readonly legend = h("div");
  private readonly drawing: Task;
  private readonly ranking = new Ranking((pick) => this.page.adjust({ pick }));
  private readonly funnel = new Funnel();
  private pairs: Pair[] = [];
  private outline?: Outline;

  /** `roles` says what the two of a pair are called. */
  constructor(
    private readonly page: Page,
    private readonly title: string,
    private readonly roles: [string, string],
  ) {
    this.overlay = new Overlay(page.signal, "The chosen pair, one over the other", 250);
    this.timeline = new Timeline(page, "Where they lie in the recording", 150, "map");
    const timeline = page.holdsRecordings && this.timeline.element;
    const charts = h("div", {}, this.overlay.element, this.legend, timeline);
    this.drawing = new Task(page.signal, charts);
    this.element = columns(card("The chosen pair", this.drawing.status, charts), [
      card(title, "", this.ranking.element),
      this.funnel.element,
    ]);
    page.on(["pick", "channel"], () => this.showChosen());
  }

  show(pairs: Pair[], { length, note, report, settings }: Coverage): Child {
    const { page } = this;
    this.pairs = pairs;
    this.outline = undefined;
    const cell = (item: Match) => [itemLink(page, item), !page.holdsRecordings && chip(item.label)];
    this.ranking.show(
      [...this.roles, "#Distance"],
      pairs.map(([item, partner]) => [cell(item), cell(partner), decimal(item.distance)]),
      note || "There are none.",
    );
    this.funnel.show(report);
    this.showChosen();
    const found = `${this.title}: ${count(pairs.length)} in ${duration(report.seconds)}`;
    const stretches = page.holdsRecordings && `stretches of ${plural(length, "point")}`;
    const details = [stretches, settings.description, note].filter(Boolean).join(" · ");
    return [h("b", {}, found), ` · ${details}`];
  }

  private showChosen(): void {
    const pick = this.page.index("pick", this.pairs.length);
    const pair = this.pairs[pick];
    this.ranking.mark(pick);
    if (pair) this.drawing.run("Loading", (job) => this.draw(pair, pick, job));
    else this.drawing.rest("There is nothing to draw.");
  }

  private async draw([item, partner]: Pair, pick: number, job: Job): Promise<Child> {
    const { page } = this;
    const request = { collection: page.name, id: item.id, pixels: this.timeline.pixels };
    const known = this.outline?.info.id === item.id || !page.holdsRecordings;
    const [chosen, main, outline] = await Promise.all([
      shapeOf(page, item, job),
      shapeOf(page, partner, job),
      known ? this.outline : call("Outline", request, job),
    ]);
    const words = (match: Match) => (page.holdsRecordings ? place(match) : name(match.id));
    this.overlay.show({ main, chosen });
    fill(this.legend, legend({ chosen: words(item), main: words(partner) }));
    this.outline = outline;
    if (outline) {
      const marks = this.pairs.map(([each], index): Match & Mark => {
        return { ...each, role: index === pick ? "chosen" : "other", text: String(index + 1) };
      });
      marks.push({ ...partner, role: "main" });
      this.timeline.show(outline);
      this.timeline.mark(marks.filter(({ id }) => id === item.id));
    }
    return `Normalised as they are compared. Their distance is ${decimal(item.distance)}.`;
  }
}

/** What the two jobs have in common. */
function discovery(page: Page, more: Child = false) {
  const help = "Points in a stretch. By default the server takes it from the data's period.";
  return {
    names: ["k", "length", "spacing", "where", "neighbor"],
    fields: [
      page.holdsRecordings &&
        fields.field(page, "length", "Length", { placeholder: "auto", min: 2, help }),
      fields.comparisonFields(page),
      fields.field(page, "k", "How many", { placeholder: String(DEFAULT_K), min: 1, max: 1000 }),
      more,
      page.holdsRecordings && fields.spacingField(page),
      fields.filterField(page),
      fields.channelField(page),
    ],
    plan() {
      const comparison = fields.comparison(page);
      const options = {
        k: page.number("k") ?? DEFAULT_K,
        length: page.number("length"),
        spacing: page.text("spacing"),
        neighbor: page.number("neighbor"),
      };
      return {
        request: { ...options, comparison, filter: fields.filter(page) },
        flags: { ...options, ...comparison, where: page.text("where") },
      };
    },
  };
}

export function anomalies(page: Page): Child {
  const pairs = new Pairs(page, "Anomalies", ["Anomaly", "Its neighbour"]);
  const items = page.holdsRecordings ? "stretches" : "series";
  const help = "Rank by the distance to this neighbour. With 2, what happened twice still shows.";
  const neighbor = fields.field(page, "neighbor", "Neighbour", { placeholder: "1", min: 1, help });
  return longJob(page, {
    ...discovery(page, neighbor),
    method: "FindAnomalies",
    command: "anomalies",
    verb: "Find anomalies",
    waiting: "Finding anomalies",
    purpose: `What is unusual? Anomalies are the ${items} farthest from their nearest neighbour.`,
    results: pairs.element,
    show({ replies, last }) {
      const all = replies.flatMap((reply) => reply.anomalies);
      const ranked = all.map(({ item, neighbor }): Pair => [item, neighbor]);
      return pairs.show(ranked, last.coverage);
    },
  });
}

export function motifs(page: Page): Child {
  const pairs = new Pairs(page, "Motifs", ["First", "Second"]);
  const items = page.holdsRecordings ? "stretches" : "series";
  return longJob(page, {
    ...discovery(page),
    method: "FindMotifs",
    command: "motifs",
    verb: "Find motifs",
    waiting: "Finding motifs",
    purpose: `What repeats? Motifs are the pairs of ${items} that are most alike.`,
    results: pairs.element,
    show({ replies, last }) {
      const ranked = replies.flatMap((reply) => reply.motifs).map(({ a, b }): Pair => [a, b]);
      return pairs.show(ranked, last.coverage);
    },
  });
}
