// Being told of each new match of a pattern as points arrive.
import { type Job, stream } from "../api";
import { CodeCard, cli, curl, literal, pythonCall, pythonProgram } from "../code";
import { type Child, fill, form, h } from "../dom";
import { comparison, field, filter } from "../fields";
import { decimal, plural } from "../format";
import { itemLink } from "../links";
import type { Match } from "../messages";
import type { Page } from "../page";
import { Task } from "../task";
import { card, table } from "../widgets";

export interface Pattern {
  id: string;
  start: number;
  length: number;
}

const MOST_LISTED = 100;
const REFRESH_MILLISECONDS = 1000;

export function stretchSource({ id, start, length }: Pattern): string {
  return `warpkin.Stretch(${literal(id)}, ${start}, ${length})`;
}

export class Watch {
  readonly element: HTMLElement;
  private readonly task: Task;
  private readonly limit: HTMLElement;
  private readonly list = h("div");
  private readonly code = new CodeCard("The same watch");
  private pattern?: Pattern;
  private suggestedLimit = 1;

  /** `tick` runs now and then while the watch is open. */
  constructor(
    private readonly page: Page,
    private readonly tick: () => void,
  ) {
    this.task = new Task(page.signal);
    this.limit = field(page, "limit", "Greatest distance");
    const start = () => this.task.run("Starting", (job) => this.watch(job));
    const controls = form("toolbar", start, this.limit, h("button", { class: "primary" }, "Watch"));
    const purpose = "Report each new match of this pattern as points arrive.";
    const parts = [controls, this.task.status, this.list, this.code.element];
    this.element = card("Watch live", purpose, parts);
    page.on(["limit"], () => this.stop());
  }

  /** Suggests a limit a little above a distance that has been seen. */
  offer(pattern: Pattern, distance = 1): void {
    this.pattern = pattern;
    this.suggestedLimit = Number(decimal(1.1 * distance, 2));
    this.limit.querySelector("input")?.setAttribute("placeholder", String(this.suggestedLimit));
  }

  stop(): void {
    this.task.rest();
    this.code.element.hidden = true;
    fill(this.list);
  }

  private request(pattern: Pattern): object {
    const { page } = this;
    const max_distance = page.number("limit") ?? this.suggestedLimit;
    const options = { max_distance, spacing: page.text("spacing") };
    const scope = { collection: page.name, comparison: comparison(page), filter: filter(page) };
    const request = { ...scope, patterns: [pattern], ...options };
    const keywords = { ...options, ...scope.comparison, where: page.text("where") };
    const watch = pythonCall(page, "watch", keywords, stretchSource(pattern));
    this.code.show({
      cli: cli("watch", page, { ...pattern, ...keywords }),
      python: pythonProgram(`for match in ${watch}:`, "    print(match)"),
      curl: curl("Watch", request),
    });
    return request;
  }

  private async watch(job: Job): Promise<Child> {
    if (!this.pattern) return "";
    let newest: Match[] = [];
    let total = 0;
    fill(this.list);
    const timer = setInterval(this.tick, REFRESH_MILLISECONDS);
    try {
      for await (const reply of stream("Watch", this.request(this.pattern), job)) {
        const matches = reply.matches.map(({ match }) => match);
        if (matches.length === 0 && !reply.settings) continue;
        total += matches.length;
        newest = [...matches.reverse(), ...newest].slice(0, MOST_LISTED);
        job.say?.(`Watching: ${plural(total, "match", "matches")} so far`);
        const rows = newest.map((match) => [itemLink(this.page, match), decimal(match.distance)]);
        fill(this.list, total > 0 && table(["Newest first", "#Distance"], rows));
      }
    } finally {
      clearInterval(timer);
    }
    return "The server has ended the watch.";
  }
}
