// Groups of series with a like shape.
import { call, type Job } from "../api";
import { Curve } from "../charts/curve";
import { Overlay } from "../charts/overlay";
import { wholeTick } from "../charts/plot";
import { sparkline } from "../charts/sparkline";
import { type Child, fill, form, h } from "../dom";
import * as fields from "../fields";
import { count, decimal, plural } from "../format";
import { seriesLink } from "../links";
import type { SeriesCluster } from "../messages";
import { address, type Page } from "../page";
import { prepared } from "../read";
import { Task } from "../task";
import { card, columns, legend, Ranking, table } from "../widgets";
import { longJob, type Result } from "./long_job";

const MOST_DRAWN = 10;
const MOST_LISTED = 100;
const CHANGES_IN_A_MESSAGE = 5000;

interface Member {
  id: string;
  cluster: number;
  distance: number;
}

export class ClustersView {
  readonly elements: Child;
  private readonly overlay: Overlay;
  private readonly curve: Curve;
  private readonly evidence: HTMLElement;
  private readonly list = h("div");
  private readonly drawing: Task;
  private readonly storing: Task;
  private readonly ranking = new Ranking((pick) => this.page.adjust({ pick }));
  private clusters: SeriesCluster[] = [];
  private members: Member[] = [];

  constructor(private readonly page: Page) {
    this.overlay = new Overlay(page.signal, "The cluster's average with members over it", 250);
    this.curve = new Curve(page.signal, "The score of each number of clusters", 170);
    this.evidence = card("Why this many", "The score of each number tried.", this.curve.element);
    this.drawing = new Task(page.signal, this.overlay.element);
    this.storing = new Task(page.signal);
    const key = legend({ main: "Average", chosen: "Representative", other: "Other members" });
    const results = columns(
      [
        card("The chosen cluster", this.drawing.status, this.overlay.element, key),
        card("Its members", `Up to ${MOST_LISTED}, the most typical first.`, this.list),
      ],
      [card("Clusters", "", this.ranking.element), this.evidence, !page.readOnly && this.tagCard()],
    );
    this.elements = longJob(page, {
      method: "Cluster",
      command: "cluster",
      verb: "Find clusters",
      waiting: "Clustering",
      purpose: "What kinds are there? Clusters are groups of series with a like shape.",
      names: ["clusters", "method", "where", "channel"],
      fields: [
        fields.field(page, "clusters", "How many", { placeholder: "auto", min: 1, max: 1000 }),
        fields.choice(page, "method", "Method", [
          ["", "auto"],
          ["snn", "SNN graph"],
          ["kmeans", "k-means"],
        ]),
        fields.comparisonFields(page),
        fields.filterField(page),
        fields.channelField(page),
      ],
      results,
      plan: () => this.plan(),
      show: (result) => this.show(result),
    });
    page.on(["pick", "channel"], () => this.showChosen());
  }

  private plan() {
    const { page } = this;
    const [clusters, method] = [page.number("clusters"), page.text("method")];
    const comparison = fields.comparison(page);
    const request = {
      cluster_count: clusters,
      method: method && `CLUSTER_METHOD_${method.toUpperCase()}`,
      comparison,
      filter: fields.filter(page),
    };
    return { request, flags: { clusters, method, ...comparison, where: page.text("where") } };
  }

  private show({ replies, last }: Result<"Cluster">): Child {
    const { page } = this;
    const memberships = replies.flatMap((reply) => reply.memberships);
    const distances = replies.flatMap((reply) => reply.distances);
    const curve = replies.flatMap((reply) => reply.curve);
    this.clusters = replies.flatMap((reply) => reply.clusters);
    this.members = replies
      .flatMap((reply) => reply.ids)
      .map((id, at) => ({ id, cluster: memberships[at] ?? 0, distance: distances[at] ?? 0 }));

    const rows = this.clusters.map(({ average, size, quality }) => [
      sparkline(fields.channelOf(page, average)),
      count(size),
      quality.toFixed(2),
    ]);
    this.ranking.show(["Average", "#Series", "#Silhouette"], rows, "There are none.", 0);
    this.evidence.hidden = curve.length < 2;
    this.curve.show({
      xs: curve.map((point) => point.cluster_count),
      ys: curve.map((point) => point.score),
      best: this.clusters.length,
      xLabel: "Clusters",
      xTick: wholeTick,
    });
    this.storing.rest();
    this.showChosen();
    const found = `${plural(rows.length, "cluster")} of ${count(this.members.length)} series`;
    const quality = `mean silhouette ${last.quality.toFixed(2)}, where 1 is best`;
    return [h("b", {}, found), ` · ${quality} · ${last.settings.description}`];
  }

  private showChosen(): void {
    const { page } = this;
    const pick = page.index("pick", this.clusters.length);
    const cluster = this.clusters[pick];
    if (!cluster) return;
    const members = this.members.filter((member) => member.cluster === pick);
    members.sort((a, b) => a.distance - b.distance);
    this.ranking.mark(pick);
    const listed = members.slice(0, MOST_LISTED);
    const rows = listed.map(({ id, distance }) => [seriesLink(page, id), decimal(distance)]);
    fill(this.list, table(["Series", "#Distance to the average"], rows));

    this.drawing.run("Loading", async (job) => {
      const step = Math.ceil(members.length / MOST_DRAWN);
      const sample = members.filter((_, index) => index % step === 0).map(({ id }) => id);
      const read = async (id: string) => fields.channelOf(page, await prepared(page, id, job));
      const [chosen, ...others] = await Promise.all([cluster.representative, ...sample].map(read));
      this.overlay.show({ main: fields.channelOf(page, cluster.average), chosen, others });
      return `Cluster ${pick}, with ${sample.length} of its members from typical to untypical.`;
    });
  }

  private tagCard(): HTMLElement {
    const key = h("input", { name: "tag", value: "cluster", required: true, autocomplete: "off" });
    const store = () => this.storing.run("Storing", (job) => this.store(key.value, job));
    return card(
      "Keep them",
      "Gives each series its cluster's number as a tag, in place of any tag of that name.",
      form("toolbar", store, fields.labelled("Tag", key), h("button", {}, "Store as a tag")),
      this.storing.status,
    );
  }

  private async store(key: string, job: Job): Promise<Child> {
    const collection = this.page.name;
    const messages: object[] = [];
    for (let first = 0; first < this.members.length; first += CHANGES_IN_A_MESSAGE) {
      const part = this.members.slice(first, first + CHANGES_IN_A_MESSAGE);
      const changes = part.map(({ id, cluster }) => ({ id, tags: { [key]: { number: cluster } } }));
      messages.push({ collection, changes });
    }
    await call("Relabel", [...messages, { commit: true }], job);
    const pick = this.page.index("pick", this.clusters.length);
    const where = `"${key.replaceAll('"', '""')}" = ${pick}`;
    const href = address(collection, "browse", { where });
    return ["Stored. ", h("a", { href }, `Browse cluster ${pick}`)];
  }
}
