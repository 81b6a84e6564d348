// Work for one part of the screen. A new run cancels the one before, and a line says what is going on.
import type { Job } from "./api";
import { button, type Child, fill, h } from "./dom";
import { printable } from "./format";

type State = "idle" | "busy" | "done" | "failed" | "stopped";

export class Task {
  readonly status = h("span", { class: "status" });
  private readonly words = h("span", { role: "status" });
  private readonly bar = h("progress", { "aria-label": "Progress" });
  private readonly action = button("Stop", () => this.act(), { class: "small" });
  private state: State = "idle";
  private running = new AbortController();
  private again = () => {};

  /** `results` are dimmed while they are out of date, and hidden while there are none. */
  constructor(
    lifetime: AbortSignal,
    private readonly results: HTMLElement = h("div"),
  ) {
    lifetime.addEventListener("abort", () => this.running.abort());
    fill(this.status, this.words, this.bar, this.action);
    this.rest();
  }

  get busy(): boolean {
    return this.state === "busy";
  }

  /** `work` draws the results, and returns a summary. Without `waiting` the last one stays. */
  run(waiting: string, work: (job: Job) => Promise<Child>): void {
    this.running.abort();
    this.running = new AbortController();
    this.again = () => this.run(waiting, work);
    this.show("busy", waiting ? `${waiting}…` : [...this.words.childNodes]);
    const { signal } = this.running;
    const say = (words: string) => fill(this.words, words);
    const report: Job["report"] = ({ phase, done, total }) => {
      this.bar.value = Number(done) / Math.max(1, Number(total));
      say(`${waiting}: ${phase}, ${Math.floor(100 * this.bar.value)}%`);
    };
    work({ signal, report, say }).then(
      (summary) => signal.aborted || this.show("done", summary),
      (error: Error) => signal.aborted || this.show("failed", printable(error.message)),
    );
  }

  /** Leaves the screen as it is, for a run that is about to follow. */
  cancel(): void {
    this.running.abort();
  }

  /** Cancels any work, and says what to do next. */
  rest(hint: Child = ""): void {
    this.cancel();
    this.show("idle", hint);
  }

  private act(): void {
    if (!this.busy) {
      this.again();
      return;
    }
    this.running.abort();
    this.show("stopped", "Stopped.");
  }

  private show(state: State, words: Child): void {
    this.state = state;
    this.status.dataset.state = state;
    fill(this.words, words);
    this.bar.removeAttribute("value");
    this.bar.hidden = state !== "busy";
    this.action.textContent = state === "busy" ? "Stop" : "Try again";
    this.action.hidden = state === "idle" || state === "done";
    this.results.ariaBusy = String(state === "busy");
    if (state !== "busy") this.results.hidden = state !== "done";
  }
}
