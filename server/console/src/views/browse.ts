// A collection's series or recordings as small charts, a page at a time.
import { call, type Job } from "../api";
import { sparkline } from "../charts/sparkline";
import { CodeCard, cli, curl, python } from "../code";
import { type Child, fill, h } from "../dom";
import { filter, filterField } from "../fields";
import { clamp, count, plural } from "../format";
import type { SeriesInfo } from "../messages";
import { address, type Page } from "../page";
import { previews } from "../read";
import { Task } from "../task";
import { chip, name } from "../widgets";

const MOST_TILES = 30;
/** A page has fewer tiles if the series are so long that it would fetch more. */
const MOST_VALUES = 500_000;
const MOST_TAGS = 4;

function pageSize({ collection, holdsRecordings }: Page): number {
  if (holdsRecordings) return MOST_TILES;
  const length = Number(collection.point_count) / Number(collection.series_count);
  return clamp(Math.floor(MOST_VALUES / length / collection.settings.channels), 1, MOST_TILES);
}

function tile(page: Page, info: SeriesInfo, values: number[]): HTMLElement {
  const href = address(page.name, page.holdsRecordings ? "explore" : "search", { id: info.id });
  const tags = Object.entries(info.tags)
    .map(([key, value]) => `${key}: ${value.text ?? value.number ?? value.integer}`)
    .sort();
  const held = Number(info.length) - Number(info.first_position);
  return h(
    "a",
    { class: "tile", href },
    h("div", { class: "row" }, h("h3", {}, name(info.id)), chip(info.label)),
    h("div", { class: "preview" }, sparkline(values)),
    page.holdsRecordings && h("p", {}, plural(held, "point")),
    tags.slice(0, MOST_TAGS).map((tag) => h("p", {}, name(tag))),
    tags.length > MOST_TAGS && h("p", {}, `and ${plural(tags.length - MOST_TAGS, "more tag")}`),
  );
}

export function browse(page: Page): Child {
  const tiles = h("div", { class: page.holdsRecordings ? "tiles large" : "tiles" });
  const pager = h("nav", { class: "pager", "aria-label": "Pages" });
  const results = h("div", { class: "stack" }, tiles, pager);
  const task = new Task(page.signal, results);
  const code = new CodeCard();

  async function list(job: Job): Promise<Child> {
    const [where, limit, after] = [page.text("where"), pageSize(page), page.text("after")];
    const paging = { page_size: limit, page_token: after };
    const request = { collection: page.name, filter: filter(page), ...paging };
    code.show({
      cli: cli("list", page, { where, limit }),
      python: python(page, "list", { where, limit }),
      curl: curl("ListSeries", request),
    });
    const { series, next_page_token } = await call("ListSeries", request, job);
    const ids = series.map(({ id }) => id);
    const shapes = await previews(page.collection, ids, job);
    fill(
      tiles,
      series.map((info, index) => tile(page, info, shapes[index] ?? [])),
    );
    const link = (text: string, token: string) =>
      h("a", { class: "button", href: page.with({ after: token }) }, text);
    const next = next_page_token && link("Next page", next_page_token);
    fill(pager, after && link("First page", ""), next);
    if (series.length === 0) return "Nothing passes this filter.";
    const total = where ? "that pass the filter" : `of ${count(page.collection.series_count)}`;
    const advice = page.holdsRecordings ? "zoom through it" : "see its nearest neighbours";
    return [h("b", {}, `${series.length} ${total}`), ` · Choose one to ${advice}.`];
  }

  page.on(["where", "after"], () => task.run("Loading", list));
  const toolbar = h("div", { class: "toolbar" }, filterField(page, { after: undefined }));
  return [h("div", { class: "card controls" }, toolbar), task.status, results, code.element];
}
