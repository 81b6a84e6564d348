// The top bar, and the view that the address asks for.
import { ApiError, apiKey, call, type Job } from "./api";
import { button, type Child, fill, form, h } from "./dom";
import { labelled } from "./fields";
import type { Collection, Measure, Status } from "./messages";
import { address, Page, readAddress } from "./page";
import { Task } from "./task";
import { themeButton } from "./theme";
import { chooseView, collectionPage } from "./views/collection";
import { overview } from "./views/overview";
import { card } from "./widgets";

class Console {
  private readonly main = h("main");
  private readonly picker = h("select", { "aria-label": "Collection", hidden: true });
  private readonly access = h("div", { class: "contents" });
  private lifetime = new AbortController();
  /** Asked once for each key. */
  private server?: { status: Status; measures: Measure[] };
  private page?: Page;

  constructor() {
    const logo = h("img", { src: "icon.svg", alt: "" });
    const brand = h("a", { class: "brand", href: "#/" }, logo, "Warpkin");
    const tools = h("div", { class: "tools" }, this.access, themeButton());
    const licence = h("a", { href: "uplot-license.txt" }, "Charts by uPlot");
    const api = h("a", { href: "openapi.json" }, "OpenAPI");
    const bar = h("header", { class: "bar" }, h("div", {}, brand, this.picker, tools));
    fill(document.body, bar, this.main, h("footer", {}, api, licence));
    this.picker.addEventListener("change", () => {
      location.hash = this.picker.value ? address(this.picker.value) : "#/";
    });
    addEventListener("hashchange", () => this.follow());
  }

  /** Builds the view anew. */
  open(): void {
    this.lifetime.abort();
    this.lifetime = new AbortController();
    this.page = undefined;
    const { signal } = this.lifetime;
    const content = h("div", { class: "stack" });
    const task = new Task(signal, content);
    const focusWasInside = this.main.contains(document.activeElement);
    fill(this.main, task.status, content);
    task.run("Loading", async () => {
      fill(content, await this.draw({ signal }).catch((error) => this.unlock(error)));
      task.status.remove();
      content.hidden = false;
      this.page?.follow();
      const inner = focusWasInside ? "[aria-current], [type=password]" : "[type=password]";
      const heading = focusWasInside ? content.querySelector("h1") : null;
      (content.querySelector<HTMLElement>(inner) ?? heading)?.focus();
      return "";
    });
  }

  private follow(): void {
    const { collection, view } = readAddress();
    if (this.page?.name === collection && this.page.view === view) {
      this.page.follow();
      return;
    }
    scrollTo(0, 0);
    this.open();
  }

  private async draw(job: Job): Promise<Child> {
    const { collection: name, view: path } = readAddress();
    const listing = call("ListCollections", {}, job).then(
      ({ collections }) => this.offer(collections, name),
      (error: Error) => error,
    );
    if (!name) {
      const { status } = await this.connect(job);
      document.title = "Warpkin";
      const collections = await listing;
      job.signal.throwIfAborted();
      return overview(status, collections, job);
    }
    const [{ status, measures }, { collection }] = await Promise.all([
      this.server ?? this.connect(job),
      call("GetCollection", { collection: name }, job),
    ]);
    const view = chooseView(collection, path);
    const context = { measures, readOnly: status.read_only, reload: () => this.open() };
    this.page = new Page(collection, view.path, context, job.signal);
    document.title = `${view.title} · ${name} · Warpkin`;
    return collectionPage(this.page, view);
  }

  private async connect(job: Job) {
    const [status, { measures }] = await Promise.all([
      call("GetStatus", {}, job),
      call("ListMeasures", {}, job),
    ]);
    fill(
      this.access,
      status.read_only && h("span", { class: "chip" }, "Read-only"),
      apiKey.get() && button("Forget the key", () => this.useKey(""), { class: "quiet" }),
    );
    this.server = { status, measures };
    return this.server;
  }

  private offer(collections: Collection[], chosen: string): Collection[] {
    const options = collections.map(({ name }) => h("option", { selected: name === chosen }, name));
    fill(this.picker, h("option", { value: "" }, "All collections"), options);
    this.picker.hidden = collections.length === 0;
    return collections;
  }

  private useKey(key: string): void {
    apiKey.set(key);
    this.server = undefined;
    this.open();
  }

  /** The form for a key, if the error is the lack of one. Throws any other. */
  private unlock(error: unknown): Child {
    if (!(error instanceof ApiError) || error.status !== "UNAUTHENTICATED") throw error;
    const refused = apiKey.get() !== "";
    apiKey.set("");
    fill(this.access);
    this.picker.hidden = true;
    // It has no name, so no form can put it into an address.
    const key = h("input", { type: "password", required: true, pattern: "[ -~]+" });
    const fields = [
      labelled("API key", key, { wide: true }),
      h("button", { class: "primary" }, "Open"),
    ];
    const element = card(
      "This server needs a key",
      "Give the full or the read-only key. It is kept until this tab closes.",
      form("toolbar", () => this.useKey(key.value.trim()), fields),
      refused && h("p", { class: "note bad", role: "alert" }, "The server refused that key."),
    );
    element.classList.add("narrow");
    return element;
  }
}

new Console().open();
