// Numbers, times and users' text in words for people.
import type { Clock, Double, Int } from "./messages";

export function count(value: Int | number): string {
  return Number(value).toLocaleString("en-US");
}

export function plural(value: Int | number, one: string, many = `${one}s`): string {
  return `${count(value)} ${Number(value) === 1 ? one : many}`;
}

export function decimal(value: Double, digits = 4): string {
  return String(Number(Number(value).toPrecision(digits)));
}

export function percent(share: Double): string {
  return Number.isNaN(Number(share)) ? "none" : `${decimal(100 * Number(share), 3)}%`;
}

export function bytes(value: Int): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = clamp(Math.floor(Math.log2(Number(value)) / 10), 0, units.length - 1);
  return `${decimal(Number(value) / 1024 ** power, 3)} ${units[power]}`;
}

export function duration(seconds: number): string {
  if (seconds < 1) return `${decimal(seconds * 1000, 2)} ms`;
  if (seconds < 120) return `${decimal(seconds, seconds < 10 ? 2 : 3)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export function time(value: number, clock: Clock): string {
  const date = new Date(value * 1000);
  if (clock !== "CLOCK_UTC" || Number.isNaN(date.getTime())) return decimal(value, 12);
  return date.toISOString().replace("T", " ").replace(".000", "").replace("Z", " UTC");
}

/** Shows control characters and direction overrides as escapes, as the command line does. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function clamp(value: number, least: number, greatest: number): number {
  return Math.max(least, Math.min(greatest, value));
}
