// The frame around each view of a collection: its name, its size and the tabs.
import { type Child, h } from "../dom";
import type { Collection } from "../messages";
import { address, holdsRecordings, type Page } from "../page";
import { name } from "../widgets";
import { browse } from "./browse";
import { ClustersView } from "./clusters";
import { anomalies, motifs } from "./discovery";
import { ExploreView } from "./explore";
import { howToImport, size } from "./overview";
import { SearchView } from "./search";
import { tuning } from "./tuning";

export interface View {
  path: string;
  title: string;
  draw(page: Page): Child;
}

const BROWSE: View = { path: "browse", title: "Browse", draw: browse };
const DISCOVERY: View[] = [
  { path: "anomalies", title: "Anomalies", draw: anomalies },
  { path: "motifs", title: "Motifs", draw: motifs },
];
const OF_SERIES: View[] = [
  BROWSE,
  { path: "search", title: "Search", draw: (page) => new SearchView(page).elements },
  ...DISCOVERY,
  { path: "clusters", title: "Clusters", draw: (page) => new ClustersView(page).elements },
  { path: "tuning", title: "Tuning", draw: tuning },
];
const OF_RECORDINGS: View[] = [
  BROWSE,
  { path: "explore", title: "Explore", draw: (page) => new ExploreView(page).elements },
  ...DISCOVERY,
];

function viewsOf(collection: Collection): View[] {
  return holdsRecordings(collection) ? OF_RECORDINGS : OF_SERIES;
}

/** Without such a view, the one to begin with. A lone recording needs no browsing. */
export function chooseView(collection: Collection, path: string): View {
  const named = (wanted: string) => viewsOf(collection).find((view) => view.path === wanted);
  return named(path) ?? named(collection.series_count === "1" ? "explore" : "") ?? BROWSE;
}

export function collectionPage(page: Page, view: View): Child {
  const { collection } = page;
  const tabs = viewsOf(collection).map(({ path, title }) =>
    h("a", { href: address(page.name, path), "aria-current": path === view.path && "page" }, title),
  );
  const empty = collection.series_count === "0";
  return [
    h(
      "header",
      { class: "title" },
      h("h1", { tabindex: -1 }, name(page.name)),
      h("p", {}, `${size(collection)} · ${collection.settings.description}`),
    ),
    !empty && h("nav", { class: "tabs", "aria-label": "Views" }, tabs),
    empty ? howToImport("This collection is empty", page.readOnly, collection) : view.draw(page),
  ];
}
