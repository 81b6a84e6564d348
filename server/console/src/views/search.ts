// The nearest series to a query, how the chosen one lines up with it, and what was pruned.
import { call, collect, type Job } from "../api";
import { alignment } from "../charts/alignment";
import { Funnel } from "../charts/funnel";
import { Overlay } from "../charts/overlay";
import { CodeCard, cli, curl, literal, type Options, python } from "../code";
import { type Child, fill, h } from "../dom";
import * as fields from "../fields";
import { count, decimal, duration, plural } from "../format";
import type { Methods, Neighbor } from "../messages";
import type { Page } from "../page";
import { prepared } from "../read";
import { Task } from "../task";
import { card, chip, columns, legend, name, Ranking } from "../widgets";
import { type Query, QueryInput } from "./query";

/** Neighbours that are drawn without being chosen. */
const MOST_DRAWN = 10;

interface Answer {
  query: Query;
  neighbors: Neighbor[];
  /** The query, and the nearest of its neighbours, as they are compared. */
  shape: Methods["Prepare"];
  drawn: number[][];
}

export class SearchView {
  readonly elements: Child;
  private readonly input: QueryInput;
  private readonly overlay: Overlay;
  private readonly legend = h("div");
  private readonly pair = h("div");
  private readonly pairing: Task;
  private readonly ranking = new Ranking((pick) => this.page.adjust({ pick }));
  private readonly funnel = new Funnel();
  private readonly code = new CodeCard();
  private answer?: Answer;

  constructor(private readonly page: Page) {
    this.input = new QueryInput(page);
    this.overlay = new Overlay(page.signal, "The query with its neighbours over it", 250);
    this.pairing = new Task(page.signal, this.pair);
    const toolbar = h(
      "div",
      { class: "toolbar" },
      this.input.fields,
      fields.comparisonFields(page),
      fields.field(page, "k", "Neighbours", { placeholder: "5", min: 1, max: 1000 }),
      fields.field(page, "snn", "SNN size", {
        placeholder: "off",
        min: 1,
        help: "Rank by how many of their nearest neighbours, out of this many, two series share",
      }),
      fields.filterField(page),
      fields.channelField(page),
    );
    const shapes = "As they are compared: resampled and normalised as the collection says.";
    const results = columns(
      [
        card("Query and neighbours", shapes, this.overlay.element, this.legend),
        card("Alignment", this.pairing.status, this.pair),
      ],
      [card("Nearest series", "", this.ranking.element), this.funnel.element],
    );
    const task = new Task(page.signal, results);
    const controls = h("div", { class: "card controls" }, toolbar, this.input.panels);
    this.elements = [controls, task.status, results, this.code.element];

    page.on([...QueryInput.names, ...fields.comparisonNames(page), "k", "snn", "where"], () => {
      this.answer = undefined;
      this.pairing.cancel();
      this.code.element.hidden = true;
      if (this.input.hint) task.rest(this.input.hint);
      else task.run("Searching", (job) => this.search(job));
    });
    page.on(["pick", "channel"], () => this.showChosen());
  }

  private async search(job: Job): Promise<Child> {
    const { page } = this;
    const collection = page.name;
    const query = await this.input.read(job);
    const comparison = fields.comparison(page);
    const k = page.number("k") ?? 5;
    const s = page.number("snn");
    const snn = s === undefined ? undefined : { s };
    const options = { k, comparison, snn, filter: fields.filter(page) };
    this.showCode(query, { k, ...comparison, snn: s, where: page.text("where") }, options);

    // A search would build the graph too, but could not tell how far it has come.
    if (snn) await collect("BuildGraph", { collection, s, comparison }, job);
    const [reply, shape] = await Promise.all([
      call("Search", { collection, query, options }, job),
      call("Prepare", { collection, query, comparison }, job),
    ]);
    const { neighbors, report, settings } = reply;
    const nearest = neighbors.slice(0, MOST_DRAWN);
    const drawn = await Promise.all(nearest.map(({ id }) => prepared(page, id, job)));

    this.answer = { query, neighbors, shape, drawn };
    this.ranking.show(
      ["Series", "Label", ...(snn ? ["#Shared"] : []), "#Distance"],
      neighbors.map(({ id, label, shared, distance }) => [
        h("a", { href: page.with({ by: undefined, id, pick: undefined }) }, name(id)),
        chip(label),
        ...(snn ? [`${shared} of ${s}`] : []),
        decimal(distance),
      ]),
      "No series qualifies. Try a wider filter, or a larger SNN size.",
    );
    this.funnel.show(report);
    this.showChosen();
    const source = snn ? "from the graph" : `among ${count(report.candidates)} series`;
    const found = `${plural(neighbors.length, "neighbour")} ${source}`;
    return [h("b", {}, `${found} in ${duration(report.seconds)}`), ` · ${settings.description}`];
  }

  private showChosen(): void {
    const { page, answer } = this;
    if (!answer) return;
    const pick = page.index("pick", answer.neighbors.length);
    const neighbor = answer.neighbors[pick];
    const main = fields.channelOf(page, answer.shape.values);
    const others = answer.drawn.map((values) => fields.channelOf(page, values));
    const { radius } = answer.shape;
    this.ranking.mark(pick);
    this.overlay.show({ main, chosen: others[pick], others, radius });
    const queryName = "id" in answer.query ? ["Query ", name(answer.query.id)] : "Query";
    fill(
      this.legend,
      legend({
        main: queryName,
        chosen: neighbor && name(neighbor.id),
        other: others.length > 1 && "Other neighbours",
        band: radius > 0 && `Envelope, ±${plural(radius, "point")}`,
      }),
    );
    if (!neighbor) {
      this.pairing.rest("There is no neighbour to align.");
      return;
    }

    this.pairing.run("Aligning", async (job) => {
      const pair = { a: answer.query, b: { id: neighbor.id }, comparison: fields.comparison(page) };
      const [{ path, distance }, values] = await Promise.all([
        call("Distance", { collection: page.name, ...pair, path: true }, job),
        answer.drawn[pick] ?? prepared(page, neighbor.id, job),
      ]);
      const chosen = fields.channelOf(page, values);
      if (pick >= MOST_DRAWN) this.overlay.show({ main, chosen, others, radius });
      fill(this.pair, alignment(main, chosen, path ?? { a: [], b: [] }));
      const rest = ` that the measure pairs. Their distance is ${decimal(distance)}.`;
      return ["Lines join the points of the query and of ", name(neighbor.id), rest];
    });
  }

  private showCode(query: Query, keywords: Options, options: object) {
    const { page } = this;
    const channels = "id" in query ? [] : fields.splitChannels(query.values, query.channels);
    const flag = "id" in query ? query : { values: channels.join(":") };
    const argument = "id" in query ? query.id : channels.length > 1 ? channels : query.values;
    this.code.show({
      cli: cli("search", page, { ...flag, ...keywords }),
      python: python(page, "search", keywords, literal(argument)),
      curl: curl("Search", { collection: page.name, query, options }),
    });
  }
}
