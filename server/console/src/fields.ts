// Controls that are bound to a value in the address.
import { call, type Job } from "./api";
import { type Child, fill, h } from "./dom";
import type { Double, Measure } from "./messages";
import type { Changes, Page } from "./page";

interface FieldOptions {
  /** What holds while the field is empty. */
  placeholder?: string;
  /** A sentence for the tooltip. */
  help?: string;
  /** Makes it a field of whole numbers. */
  min?: number;
  max?: number;
  wide?: boolean;
  /** What else changes with it. */
  also?: Changes;
}

export function labelled(label: string, control: Child, options: FieldOptions = {}): HTMLElement {
  const attributes = { class: options.wide ? "field wide" : "field", title: options.help };
  return h("label", attributes, h("span", {}, label), control);
}

export function bind(
  page: Page,
  name: string,
  control: HTMLInputElement | HTMLTextAreaElement,
  also?: Changes,
): void {
  control.addEventListener("change", () => {
    if (control.reportValidity()) page.go({ ...also, [name]: control.value });
  });
  page.on([name], () => {
    control.value = page.text(name) ?? "";
  });
}

export function field(page: Page, name: string, label: string, options: FieldOptions = {}) {
  const { placeholder, min, max } = options;
  const type = min === undefined ? "text" : "number";
  const plain = { autocomplete: "off", spellcheck: "false" };
  const input = h("input", { name, type, placeholder, min, max, ...plain });
  bind(page, name, input, options.also);
  return labelled(label, input, options);
}

/** The first choice holds while the address has none. */
export function choice(
  page: Page,
  name: string,
  label: string,
  choices: [value: string, text: string][],
  options: FieldOptions = {},
): HTMLElement {
  const entries = choices.map(([value, text]) => h("option", { value }, text));
  const select = h("select", { name }, entries);
  select.addEventListener("change", () => page.go({ ...options.also, [name]: select.value }));
  page.on([name], () => {
    select.value = page.text(name) ?? choices[0]?.[0] ?? "";
  });
  return labelled(label, select, options);
}

export function filterField(page: Page, also?: Changes): HTMLElement {
  const help = "A condition on labels and tags, such as: label in (a, b) and not age >= 30";
  return field(page, "where", "Filter", { placeholder: "label = …", help, wide: true, also });
}

export function filter(page: Page): { text: string } | undefined {
  const text = page.text("where");
  return text ? { text } : undefined;
}

/** Nothing for a collection of one channel. */
export function channelField(page: Page): Child {
  const { channels, channel_names } = page.collection.settings;
  const choices = Array.from({ length: channels }, (_, index): [string, string] => [
    String(index),
    channel_names[index] ?? String(index),
  ]);
  const help = "The channel that is drawn. All of them are compared.";
  return channels > 1 && choice(page, "channel", "Channel", choices, { help });
}

/** The API's values hold one channel after the other. */
export function splitChannels<T>(values: T[], channels: number): T[][] {
  const length = values.length / channels;
  return Array.from({ length: channels }, (_, index) =>
    values.slice(index * length, (index + 1) * length),
  );
}

/** The channel that is drawn. A gap is NaN. */
export function channelOf(page: Page, values: Double[]): number[] {
  const { channels } = page.collection.settings;
  return splitChannels(values, channels)[page.index("channel", channels)]?.map(Number) ?? [];
}

function chosenMeasure(page: Page): Measure | undefined {
  const name = page.text("measure") ?? page.collection.settings.comparison.measure;
  return page.measures.find((measure) => measure.name === name);
}

function parameterNames(page: Page): string[] {
  return [...new Set(page.measures.flatMap(({ parameters }) => parameters.map((p) => p.name)))];
}

/** The names in the address that `comparison` reads. */
export function comparisonNames(page: Page): string[] {
  return ["measure", "window", ...parameterNames(page)];
}

/** What the address lays over the collection's comparison, as far as the measure takes it. */
export function comparison(page: Page): Changes {
  const measure = chosenMeasure(page);
  const parameters = (measure?.parameters ?? []).map(({ name }) => [name, page.number(name)]);
  const window = measure?.takes_window ? page.text("window") : undefined;
  return { measure: page.text("measure"), window, ...Object.fromEntries(parameters) };
}

/** The measure, and the fields that it takes. */
export function comparisonFields(page: Page, { withWindow = true } = {}): HTMLElement[] {
  const own = page.collection.settings.comparison;
  const names = [...new Set([own.measure, ...page.measures.map(({ name }) => name)])];
  const choices = names.map((name): [string, string] => [name, name]);
  const measure = choice(page, "measure", "Measure", choices);
  const window = field(page, "window", "Window", {
    placeholder: own.window || "5%",
    help: "How far a point may shift in time: points (12), a share of the length (5%), or full",
  });
  const parameters = parameterNames(page).map((name) => ({
    name,
    element: field(page, name, name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ")),
  }));

  page.on(["measure"], () => {
    const chosen = chosenMeasure(page);
    measure.title = chosen?.description ?? "";
    window.hidden = !withWindow || !chosen?.takes_window;
    for (const { name, element } of parameters) {
      const parameter = chosen?.parameters.find((each) => each.name === name);
      const needed =
        parameter?.default_needs_z && page.collection.settings.normalize !== "NORMALIZE_Z";
      const fallback = own[name] ?? (needed ? "required" : parameter?.default_value);
      element.hidden = !parameter;
      element.title = parameter?.description ?? "";
      element.querySelector("input")?.setAttribute("placeholder", String(fallback));
    }
  });
  return [measure, window, ...parameters.map(({ element }) => element)];
}

export function spacingField(page: Page): HTMLElement {
  const help = "How far apart two results must start: points (120), or a share of the length (25%)";
  return field(page, "spacing", "Spacing", { placeholder: "100%", help });
}

/** A field for an id, which suggests the collection's first ones and defaults to the very first. */
export class IdField {
  readonly element: HTMLElement;
  /** Runs once `value` is known. */
  onRead = () => {};
  private readonly list = h("datalist", { id: "ids" });
  private first?: string;

  constructor(
    private readonly page: Page,
    label: string,
    also: Changes,
  ) {
    this.element = field(page, "id", label, { wide: true, also });
    this.element.querySelector("input")?.setAttribute("list", this.list.id);
    this.element.append(this.list);
  }

  get value(): string {
    return this.page.text("id") ?? this.first ?? "";
  }

  async read(job: Job): Promise<string> {
    if (this.first !== undefined) return this.value;
    const { series } = await call(
      "ListSeries",
      { collection: this.page.name, page_size: 100 },
      job,
    );
    this.first = series[0]?.id ?? "";
    this.element.querySelector("input")?.setAttribute("placeholder", this.first);
    fill(
      this.list,
      series.map(({ id }) => h("option", { value: id })),
    );
    this.onRead();
    return this.value;
  }
}
