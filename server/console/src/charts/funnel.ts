// The pruning funnel: how many candidates each stage of the cascade left.
import { fill, h } from "../dom";
import { count, percent, plural } from "../format";
import type { Report } from "../messages";
import { card } from "../widgets";

/** A stage's short name, and what it judges a candidate by. */
const STAGES: Record<string, [string, string]> = {
  block: ["Blocks", "The box around its block of similar series"],
  summary: ["Summaries", "Its end points and the means of its pieces"],
  lb_keogh: ["LB_Keogh", "Its points against the query's envelope"],
  lb_keogh_reverse: ["Reverse LB_Keogh", "The query's points against its envelope"],
  early_abandon: ["Early abandoning", "Its matrix, once no path can stay within the limit"],
};

export function meter(share: number): HTMLElement {
  const bar = h("i");
  bar.style.width = `${100 * Math.min(1, share)}%`;
  return h("span", { class: share > 0 ? "meter" : "meter none" }, bar);
}

export class Funnel {
  private readonly body = h("div");
  readonly element = card(
    "Pruning",
    "Candidates left after each lower bound. No true answer is lost.",
    this.body,
  );

  /** An answer that comes from the neighbour graph has no candidates, and no funnel. */
  show(report: Report): void {
    const candidates = Number(report.candidates);
    this.element.hidden = candidates === 0;
    let left = candidates;
    const row = (title: string, help = "") =>
      h(
        "li",
        { title: help },
        h("span", {}, title),
        meter(left / candidates),
        h("span", { class: "number" }, count(left)),
      );
    const rows = [row("Candidates")];
    for (const stage of report.stages) {
      left -= Number(stage.pruned);
      rows.push(row(...(STAGES[stage.name] ?? [stage.name, ""])));
    }
    const cells = Number(report.cells_computed) / Math.max(1, Number(report.cells_full));
    const finished = `${plural(report.completed, "exact distance")} finished`;
    fill(
      this.body,
      h("ol", { class: "funnel" }, rows),
      h("p", { class: "note" }, `${finished}; ${percent(cells)} of the matrix cells computed.`),
    );
  }
}
