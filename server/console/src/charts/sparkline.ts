// Small charts without axes, as SVG that stretches to its box.
import { type Child, svg } from "../dom";

/** Its children draw in a square from 0 to 100. Without a label it is only decoration. */
export function canvas(className: string, label: string, ...children: Child[]): SVGSVGElement {
  const role = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };
  const box = { viewBox: "0 0 100 100", preserveAspectRatio: "none" };
  return svg("svg", { class: className, ...box, ...role }, children);
}

/** The least and the greatest value that is no gap. */
export function extent(values: number[]): [number, number] {
  let least = Infinity;
  let greatest = -Infinity;
  for (const value of values) {
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  return [least, greatest];
}

/** Maps a range onto another. A range of one value goes to the middle. */
export function scale([least, greatest]: [number, number], from: number, to: number) {
  return (value: number) =>
    from + (to - from) * (greatest > least ? (value - least) / (greatest - least) : 0.5);
}

/** A line from left to right that breaks at gaps. A long one keeps its peaks. */
export function trace(className: string, values: number[], y: (value: number) => number) {
  const step = Math.ceil(values.length / 1000);
  const x = scale([0, values.length - 1], 0, 100);
  let path = "";
  let command = "M";
  for (let start = 0; start < values.length; start += step) {
    const [least, greatest] = extent(values.slice(start, start + step));
    const point = (value: number) => `${x(start).toFixed(2)} ${y(value).toFixed(2)}`;
    if (least <= greatest) path += `${command}${point(least)}L${point(greatest)}`;
    command = least <= greatest ? "L" : "M";
  }
  return svg("path", { class: `trace ${className}`, d: path });
}

export function sparkline(values: number[]): SVGSVGElement {
  return canvas("sparkline", "", trace("", values, scale(extent(values), 96, 4)));
}
