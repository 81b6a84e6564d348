// What is on screen, as a call to copy.
import { apiKey, type Method, methodUrl } from "./api";
import { button, fill, h } from "./dom";
import { printable } from "./format";
import type { Page } from "./page";
import { Switch } from "./widgets";

type Language = "cli" | "python" | "curl";
/** Those that are undefined or false are left out. */
export type Options = Record<string, string | number | boolean | undefined>;

function given(options: Options): [string, string | number | true][] {
  return Object.entries(options).flatMap(([name, value]) =>
    value === undefined || value === false ? [] : [[name, value]],
  );
}

/** One word of a shell's command line, whatever it holds. */
function quote(word: string): string {
  if (/^[\w%+,./:@-][\w%+,./:=@-]*$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  const bytes = [...new TextEncoder().encode(word)];
  return `$'${bytes.map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("")}'`;
}

/** A literal of both JSON and Python. */
export function literal(value: unknown): string {
  return printable(JSON.stringify(value));
}

export function cli(
  command: string,
  page?: Page,
  options: Options = {},
  ...rest: string[]
): string {
  const flags = given(options).flatMap(([name, value]) => {
    const flag = name.length === 1 ? `-${name}` : `--${name.replaceAll("_", "-")}`;
    if (value === true) return [flag];
    const text = String(value);
    return text.startsWith("-") ? [`${flag}=${text}`] : [flag, text];
  });
  const names = page ? [page.name, ...rest] : [];
  const likeFlags = names.some((name) => name.startsWith("-"));
  const words = likeFlags ? [...flags, "--", ...names] : [...names, ...flags];
  return ["warpkin", command, ...words].map(quote).join(" ");
}

/** `Collection.method(...positional, **options)`. The positional arguments are source text. */
export function pythonCall(page: Page, method: string, options: Options, ...positional: string[]) {
  const keywords = given(options).map(
    ([name, value]) => `${name}=${value === true ? "True" : literal(value)}`,
  );
  const handle = `${page.holdsRecordings ? "recordings" : "collection"}(${literal(page.name)})`;
  return `client.${handle}.${method}(${[...positional, ...keywords].join(", ")})`;
}

export function pythonProgram(...lines: string[]): string {
  return ["import warpkin", "", "client = warpkin.Client()", ...lines].join("\n");
}

export function python(page: Page, method: string, options: Options, ...positional: string[]) {
  return pythonProgram(`print(${pythonCall(page, method, options, ...positional)})`);
}

export function curl(method: Method, request: object): string {
  const key = apiKey.get() ? ' -H "Authorization: Bearer $WARPKIN_API_KEY"' : "";
  return [
    `curl -N ${quote(methodUrl(method))} -H 'Content-Type: application/json'${key}`,
    `  -d ${quote(literal(request))}`,
  ].join(" \\\n");
}

export class CodeCard {
  readonly element: HTMLElement;
  private readonly text = h("pre", { tabindex: 0 });
  private readonly copy = button("Copy", () => void this.toClipboard(), { class: "small" });
  private readonly languages = new Switch<Language>(
    "Language",
    { cli: "CLI", python: "Python", curl: "curl" },
    (language) => {
      localStorage.setItem("language", language);
      this.show(this.calls);
    },
  );
  private calls: Record<Language, string> = { cli: "", python: "", curl: "" };

  constructor(title = "The same call") {
    const header = h("header", { class: "row" }, h("h2", {}, title), this.languages.element);
    header.append(this.copy);
    this.element = h("section", { class: "card code", hidden: true }, header, this.text);
  }

  show(calls: Record<Language, string>): void {
    const stored = localStorage.getItem("language");
    const language = stored === "python" || stored === "curl" ? stored : "cli";
    this.calls = calls;
    this.languages.mark(language);
    this.element.hidden = false;
    fill(this.copy, "Copy");
    fill(this.text, calls[language]);
  }

  private async toClipboard(): Promise<void> {
    try {
      await navigator.clipboard.writeText(this.text.textContent ?? "");
      fill(this.copy, "Copied");
    } catch {
      // Browsers keep the clipboard from a page that has neither TLS nor a loopback address.
      getSelection()?.selectAllChildren(this.text);
      fill(this.copy, "Now press Ctrl+C");
    }
  }
}
