// A view's state is its address, #/COLLECTION/VIEW?NAME=VALUE, so any view can be shared or
// reloaded. No address makes the console write.
import type { Collection, Measure } from "./messages";

/** An undefined or empty value removes the name. */
export type Changes = Record<string, string | number | undefined>;

export function readAddress(hash = location.hash) {
  const [path = "", ...query] = hash.split("?");
  const [, collection = "", view = ""] = path.split("/");
  return { collection, view, params: new URLSearchParams(query.join("?")) };
}

export function address(collection: string, view = "", values: Changes = {}): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    if (value !== undefined && value !== "") params.set(name, String(value));
  }
  const query = params.toString();
  return `#/${collection}/${view}${query && `?${query}`}`;
}

export function holdsRecordings(collection: Collection): boolean {
  return collection.kind === "COLLECTION_KIND_RECORDINGS";
}

/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_DELAY_MILLISECONDS = 150;

/** One view of one collection, while it is on screen. */
export class Page {
  readonly measures: Measure[];
  readonly readOnly: boolean;
  /** Builds the view anew, after the collection has changed. */
  readonly reload: () => void;
  private params = readAddress().params;
  private readonly listeners: { names: string[]; action: () => void; seen?: string }[] = [];
  private unwritten?: number;

  /** `signal` is aborted when the view is left. */
  constructor(
    readonly collection: Collection,
    readonly view: string,
    context: Pick<Page, "measures" | "readOnly" | "reload">,
    readonly signal: AbortSignal,
  ) {
    this.measures = context.measures;
    this.readOnly = context.readOnly;
    this.reload = context.reload;
    signal.addEventListener("abort", () => clearTimeout(this.unwritten));
  }

  get name(): string {
    return this.collection.name;
  }

  get holdsRecordings(): boolean {
    return holdsRecordings(this.collection);
  }

  text(name: string): string | undefined {
    return this.params.get(name) || undefined;
  }

  /** Throws if the value is no number. */
  number(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (Number.isFinite(Number(text))) return Number(text);
    throw new Error(`${name} must be a number, and is “${text}”.`);
  }

  /** A place in a list of `size`, such as the chosen row. 0 if the value is no such place. */
  index(name: string, size: number): number {
    const value = Number(this.text(name));
    return Number.isInteger(value) && value > 0 && value < size ? value : 0;
  }

  /** The address of this view with some changes. */
  with(changes: Changes): string {
    return address(this.name, this.view, { ...Object.fromEntries(this.params), ...changes });
  }

  /** Makes a change that the browser's Back button undoes. */
  go(changes: Changes): void {
    const next = this.with(changes);
    if (next !== location.hash) history.pushState(null, "", next);
    this.follow(next);
  }

  /** Makes a change that is too small for the browser's history. */
  adjust(changes: Changes): void {
    const next = this.with(changes);
    this.follow(next);
    const write = () => history.replaceState(null, "", next);
    this.unwritten = setTimeout(write, ADDRESS_DELAY_MILLISECONDS);
  }

  /** Runs the action once the view is on screen, and whenever one of these values has changed. */
  on(names: string[], action: () => void): void {
    this.listeners.push({ names, action });
  }

  /** Brings the view into line with an address. */
  follow(hash = location.hash): void {
    clearTimeout(this.unwritten);
    this.params = readAddress(hash).params;
    for (const listener of this.listeners) {
      const values = JSON.stringify(listener.names.map((name) => this.text(name)));
      if (values === listener.seen) continue;
      listener.seen = values;
      listener.action();
    }
  }
}
