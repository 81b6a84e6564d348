// Fetching values to draw.
import { call, collect, type Job } from "./api";
import { channelOf, splitChannels } from "./fields";
import type { Collection, Match } from "./messages";
import { holdsRecordings, type Page } from "./page";

/** The first channel of each series as it was written, or of each recording in outline. */
export async function previews(of: Collection, ids: string[], job: Job): Promise<number[][]> {
  const collection = of.name;
  const first = <T>(values: T[]) => splitChannels(values, of.settings.channels)[0] ?? [];
  if (ids.length === 0) return [];
  if (!holdsRecordings(of)) {
    const { replies } = await collect("GetSeries", { collection, ids }, job);
    return replies.flatMap(({ series }) => series).map(({ values }) => first(values));
  }
  const pixels = Math.min(200, Math.floor(65536 / of.settings.channels));
  const outlines = ids.map((id) => call("Outline", { collection, id, pixels }, job));
  return (await Promise.all(outlines)).map(({ least, greatest }) =>
    first(least).flatMap((value, pixel) => [Number(value), Number(greatest[pixel])]),
  );
}

export async function prepared(page: Page, id: string, job: Job): Promise<number[]> {
  return (await call("Prepare", { collection: page.name, query: { id } }, job)).values;
}

function normalized(values: number[], normalize: string): number[] {
  if (normalize === "NORMALIZE_NONE") return values;
  const mean = (terms: number[]) => terms.reduce((sum, term) => sum + term, 0) / terms.length;
  const centre = mean(values);
  const centred = values.map((value) => value - centre);
  const deviation = Math.sqrt(mean(centred.map((value) => value ** 2)));
  return normalize === "NORMALIZE_Z" ? centred.map((value) => value / (deviation || 1)) : centred;
}

/** The drawn channel of a series or a stretch, normalised as it is compared. */
export async function shapeOf(page: Page, item: Pick<Match, "id" | "start" | "end">, job: Job) {
  if (!page.holdsRecordings) return channelOf(page, await prepared(page, item.id, job));
  const range = { id: item.id, start: item.start, length: Number(item.end) - Number(item.start) };
  const { replies } = await collect("ReadRecording", { collection: page.name, ...range }, job);
  const values = replies.flatMap((reply) => channelOf(page, reply.values));
  return normalized(values, page.collection.settings.normalize);
}
