// The first screen: the collections, and the server that holds them.
import { call, type Job } from "../api";
import { meter } from "../charts/funnel";
import { sparkline } from "../charts/sparkline";
import { CodeCard, cli, curl, pythonProgram } from "../code";
import { type Child, fill, h } from "../dom";
import { bytes, count, duration, plural } from "../format";
import type { ClusterNode, Collection, Memory, Status } from "../messages";
import { address, holdsRecordings } from "../page";
import { previews } from "../read";
import { card, name, table } from "../widgets";

const MOST_PREVIEWS = 12;

export function size(collection: Collection): string {
  const { series_count, point_count } = collection;
  const items = holdsRecordings(collection)
    ? plural(series_count, "recording")
    : `${count(series_count)} series`;
  return `${items}, ${plural(point_count, "point")}`;
}

export function howToImport(title: string, readOnly: boolean, collection?: Collection): Child {
  if (readOnly) return card(title, "This key can only read. Importing takes the full key.");
  const recording = collection && holdsRecordings(collection) ? " --recording" : "";
  const commands = collection
    ? [`warpkin import ${collection.name} FILE${recording}`]
    : [
        "# Many short series: your own .csv, .npy, .ts or .jsonl, or this sample",
        "warpkin generate cbf -n 3000 -o shapes.tsv",
        "warpkin import shapes shapes.tsv",
        "",
        "# One long recording",
        "warpkin generate walk -n 1 --length 100000 -o sensor.npy",
        "warpkin import sensors sensor.npy --recording",
      ];
  const advice = "Import files with the command line, and then reload this page.";
  return card(title, advice, h("pre", { tabindex: 0 }, commands.join("\n")));
}

async function drawPreview(collection: Collection, into: Element, job: Job): Promise<void> {
  const { series } = await call("ListSeries", { collection: collection.name, page_size: 1 }, job);
  const ids = series.map(({ id }) => id);
  fill(into, (await previews(collection, ids, job)).map(sparkline));
}

function collectionTile(collection: Collection, index: number, job: Job): HTMLElement {
  const preview = h("div", { class: "preview" });
  // The tile is whole without its picture, and the collection's own page tells of any trouble.
  if (index < MOST_PREVIEWS) drawPreview(collection, preview, job).catch(() => {});
  return h(
    "a",
    { class: "tile", href: address(collection.name) },
    h("h3", {}, name(collection.name)),
    h("p", {}, `${size(collection)} · ${bytes(collection.memory_bytes)}`),
    preview,
    h("p", {}, collection.settings.description),
  );
}

function memory({ memory_bytes, memory_budget_bytes }: Memory): Child {
  const share = Number(memory_bytes) / Number(memory_budget_bytes);
  return [`${bytes(memory_bytes)} of ${bytes(memory_budget_bytes)}`, meter(share)];
}

function nodeRow(node: ClusterNode): Child[] {
  const lag = node.lag_seconds > 0 && `, ${duration(node.lag_seconds)} behind`;
  const state = h("span", { class: node.live ? "good" : "bad" }, node.live ? "Live" : "Down");
  const trouble = node.trouble && [": ", name(node.trouble)];
  return [node.shard, name(node.address), [state, lag, trouble], node.live && memory(node)];
}

function serverCard(status: Status): HTMLElement {
  const { nodes, missing_shards } = status;
  const live = `${nodes.filter((node) => node.live).length} of ${plural(nodes.length, "node")} live`;
  const facts: Record<string, Child> = {
    Memory: memory(status),
    Shards: nodes.length ? live : "One, on this server",
    Compute: `${plural(status.threads, "thread")}, ${status.vector_target}`,
    Version: `${status.version}, up ${duration(status.uptime_seconds)}`,
  };
  const entries = Object.entries(facts).map(([term, value]) =>
    h("div", {}, h("dt", {}, term), h("dd", {}, value)),
  );
  const missing = `Searches fail until a node serves shard ${missing_shards.join(", ")}.`;
  return card(
    "Server",
    missing_shards.length > 0 && h("span", { class: "bad" }, missing),
    h("dl", { class: "facts" }, entries),
    nodes.length > 0 && table(["Shard", "Node", "State", "Memory"], nodes.map(nodeRow)),
  );
}

/** `collections` is an error if they cannot be listed, which is when the shards matter most. */
export function overview(status: Status, collections: Collection[] | Error, job: Job): Child {
  const code = new CodeCard();
  code.show({
    cli: `${cli("status")}\n${cli("list")}`,
    python: pythonProgram("print(client.status())", "print(client.list_collections())"),
    curl: curl("ListCollections", {}),
  });
  const tiles = (all: Collection[]) =>
    all.length === 0
      ? howToImport("No collections yet", status.read_only)
      : h(
          "div",
          { class: "tiles large" },
          all.map((collection, index) => collectionTile(collection, index, job)),
        );
  const purpose =
    "Warpkin finds the time series that look alike, even where they differ in timing. " +
    "Open a collection to search it by example, or to see what repeats and what is unusual.";
  return [
    h("header", { class: "title" }, h("h1", { tabindex: -1 }, "Collections"), h("p", {}, purpose)),
    collections instanceof Error
      ? card("The collections cannot be listed", collections.message)
      : tiles(collections),
    serverCard(status),
    code.element,
  ];
}
