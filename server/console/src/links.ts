// Links from a result to where it can be looked at.
import { type Child, h } from "./dom";
import { comparison } from "./fields";
import { count, time } from "./format";
import type { Match } from "./messages";
import { address, type Page } from "./page";
import { name } from "./widgets";

/** The zoom that shows a stretch with its surroundings. */
export function around(match: Match): { id: string; from: number; to: number } {
  const margin = 3 * (Number(match.end) - Number(match.start));
  const from = Math.max(0, Number(match.start) - margin);
  return { id: match.id, from, to: Number(match.end) + margin };
}

export function place(match: Match): Child {
  const { start_time, clock } = match;
  const when = start_time !== undefined && h("small", {}, time(start_time, clock));
  return [name(match.id), ` at ${count(match.start)}`, when];
}

export function seriesLink(page: Page, id: string): HTMLElement {
  return h("a", { href: address(page.name, "search", { id, ...comparison(page) }) }, name(id));
}

/** A series with its neighbours, or a stretch with its matches. */
export function itemLink(page: Page, item: Match): HTMLElement {
  if (!page.holdsRecordings) return seriesLink(page, item.id);
  const length = Number(item.end) - Number(item.start);
  const pattern = { source: item.id, start: item.start, length };
  const href = address(page.name, "explore", { ...around(item), ...pattern, ...comparison(page) });
  return h("a", { href }, place(item));
}
