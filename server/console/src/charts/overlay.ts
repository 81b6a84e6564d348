// One shape with others over it.
import { color } from "../theme";
import { line, Plot, positions } from "./plot";

export interface Shapes {
  main: number[];
  chosen?: number[];
  others?: number[][];
  /** The window in points, if the envelope of `main` is to be drawn. */
  radius?: number;
}

/** For each point, the value within `radius` of it that `beats` all others there. */
function slidingBest(values: number[], radius: number, beats: (a: number, b: number) => boolean) {
  const best: number[] = [];
  const rivals: { position: number; value: number }[] = [];
  let first = 0;
  for (let position = 0; best.length < values.length; position++) {
    const value = values[position];
    if (value !== undefined) {
      while (rivals.length > first && beats(value, rivals.at(-1)?.value ?? value)) rivals.pop();
      rivals.push({ position, value });
    }
    if (position < radius) continue;
    while ((rivals[first]?.position ?? position) < position - 2 * radius) first++;
    best.push(rivals[first]?.value ?? 0);
  }
  return best;
}

export class Overlay extends Plot {
  show({ main, chosen = [], others = [], radius = 0 }: Shapes): void {
    const reach = Math.min(radius, main.length);
    const upper = slidingBest(main, reach, (a, b) => a >= b);
    const lower = slidingBest(main, reach, (a, b) => a <= b);
    const shapes = [upper, lower, ...others, chosen, main];
    const xs = positions(Math.max(...shapes.map((shape) => shape.length)));
    this.draw(
      [xs, ...shapes.map((shape) => xs.map((x) => shape[x] ?? null))],
      [
        line("band", 0),
        line("band", 0),
        ...others.map(() => line("other", 1)),
        line("chosen", 1.75),
        line("main", 2),
      ],
      { bands: [{ series: [1, 2], fill: color("band") }] },
    );
  }
}
