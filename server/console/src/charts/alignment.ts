// Two shapes, one above the other, with a line between the points that were paired.
import { svg } from "../dom";
import type { Path } from "../messages";
import { canvas, extent, scale, trace } from "./sparkline";

const MOST_LINKS = 200;

export function alignment(a: number[], b: number[], path: Path): SVGSVGElement {
  const range = extent([...extent(a), ...extent(b)]);
  const upper = scale(range, 44, 2);
  const lower = scale(range, 98, 56);
  const point = (values: number[], y: (value: number) => number, position = 0) =>
    `${scale([0, values.length - 1], 0, 100)(position)} ${y(values[position] ?? 0)}`;
  let links = "";
  for (let step = 0; step < path.a.length; step += Math.ceil(path.a.length / MOST_LINKS)) {
    links += `M${point(a, upper, path.a[step])}L${point(b, lower, path.b[step])}`;
  }
  return canvas(
    "alignment",
    "The query above its neighbour, with the paired points joined",
    svg("path", { class: "trace links", d: links }),
    trace("main", a, upper),
    trace("chosen", b, lower),
  );
}
