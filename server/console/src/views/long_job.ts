// What anomalies, motifs, clusters and tuning share: a form, progress, a stop button and the code.
import { collect, type Job, type Method } from "../api";
import { CodeCard, cli, curl, type Options, python } from "../code";
import { type Child, form, h } from "../dom";
import { comparisonNames } from "../fields";
import type { Methods } from "../messages";
import type { Page } from "../page";
import { Task } from "../task";

export interface Result<M extends Method> {
  replies: Methods[M][];
  last: Methods[M];
}

interface LongJob<M extends Method> {
  method: M;
  /** Its name in the command line and in Python. */
  command: string;
  /** The words on the button, and while it runs. */
  verb: string;
  waiting: string;
  /** What the job is for. */
  purpose: string;
  fields: Child;
  /** The values in the address that `plan` reads, besides the comparison. */
  names: string[];
  results: HTMLElement;
  /** The request without its collection, and the same for the command line and Python. */
  plan(): { request: object; flags: Options };
  /** Draws the results, and returns their summary. */
  show(result: Result<M>): Child;
}

/** The last result, so that coming back from one of its series does not run the job again. */
let kept: { key: string; result: unknown } | undefined;

export function longJob<M extends Method>(page: Page, job: LongJob<M>): Child {
  const task = new Task(page.signal, job.results);
  const code = new CodeCard();

  async function run(running: Job): Promise<Child> {
    const plan = job.plan();
    const request = { collection: page.name, ...plan.request };
    code.show({
      cli: cli(job.command, page, plan.flags),
      python: python(page, job.command, plan.flags),
      curl: curl(job.method, request),
    });
    const { point_count, settings } = page.collection;
    const key = JSON.stringify([job.method, request, point_count, settings]);
    if (kept?.key !== key) kept = { key, result: await collect(job.method, request, running) };
    return job.show(kept.result as Result<M>);
  }

  function submit(): void {
    kept = undefined;
    if (page.text("run")) task.run(job.waiting, run);
    else page.go({ run: 1 });
  }

  page.on(["run", ...job.names, ...comparisonNames(page)], () => {
    if (page.text("run")) task.run(job.waiting, run);
    else task.rest(`Press “${job.verb}” to begin. You can stop it at any time.`);
  });
  const toolbar = form("toolbar", submit, job.fields, h("button", { class: "primary" }, job.verb));
  const controls = h("div", { class: "card controls" }, h("p", {}, job.purpose), toolbar);
  return [controls, task.status, job.results, code.element];
}
