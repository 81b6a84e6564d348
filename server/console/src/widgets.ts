// The pieces that views are laid out from.
import { button, type Child, fill, h } from "./dom";
import { printable } from "./format";

/** An id, a label or a tag: text that cannot reorder or outgrow what is around it. */
export function name(text: string): HTMLElement {
  return h("bdi", { class: "name", title: printable(text) }, printable(text));
}

export function chip(text: string): Child {
  return text !== "" && h("span", { class: "chip" }, name(text));
}

export function card(title: Child, caption: Child, ...children: Child[]): HTMLElement {
  const heading = h("header", {}, h("h2", {}, title), caption && h("p", {}, caption));
  return h("section", { class: "card" }, heading, children);
}

/** A wide and a narrow column, which stack on a small screen. */
export function columns(wide: Child, narrow: Child): HTMLElement {
  const stack = (children: Child) => h("div", { class: "stack" }, children);
  return h("div", { class: "columns" }, stack(wide), stack(narrow));
}

/** Says what each colour of a chart stands for. The keys are colours of the style sheet. */
export function legend(meanings: Record<string, Child>): HTMLElement {
  const items = Object.entries(meanings).map(
    ([role, meaning]) => meaning && h("li", {}, h("i", { class: `swatch ${role}` }), meaning),
  );
  return h("ul", { class: "legend" }, items);
}

/** A heading that begins with "#" belongs to a column of numbers. */
export function table(headings: string[], rows: Child[][]): HTMLElement {
  const kind = (column: number) => ({ class: headings[column]?.startsWith("#") && "number" });
  const head = headings.map((text, column) => h("th", kind(column), text.replace(/^#/, "")));
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, column) => h("td", kind(column), cell)),
    ),
  );
  const element = h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
  return h("div", { class: "scroll" }, element);
}

/** A ranked table, of which one row is chosen. */
export class Ranking {
  readonly element = h("div", { class: "ranking" });
  private buttons: HTMLButtonElement[] = [];

  constructor(private readonly choose: (index: number) => void) {}

  show(headings: string[], rows: Child[][], empty: string, firstRank = 1): void {
    this.buttons = rows.map((_, index) => {
      const rank = String(index + firstRank);
      return button(rank, () => this.choose(index), { "aria-label": `Show number ${rank}` });
    });
    const ranked = rows.map((cells, index) => [this.buttons[index], ...cells]);
    const none = h("p", { class: "empty" }, empty);
    fill(this.element, rows.length ? table(["", ...headings], ranked) : none);
    this.buttons.forEach((control, index) => {
      control.closest("tr")?.addEventListener("click", (event) => {
        if (!(event.target as Element).closest("a, button")) this.choose(index);
      });
    });
  }

  mark(chosen: number): void {
    this.buttons.forEach((control, index) => {
      control.ariaPressed = String(index === chosen);
    });
  }
}

/** A row of buttons, of which one is pressed. */
export class Switch<Value extends string> {
  readonly element: HTMLElement;
  private readonly buttons: HTMLButtonElement[];

  constructor(label: string, choices: Record<Value, string>, choose: (value: Value) => void) {
    this.buttons = Object.entries<string>(choices).map(([value, text]) =>
      button(text, () => choose(value as Value), { value }),
    );
    this.element = h("div", { class: "switch", role: "group", "aria-label": label }, this.buttons);
  }

  mark(chosen: Value): void {
    for (const control of this.buttons) control.ariaPressed = String(control.value === chosen);
  }
}
