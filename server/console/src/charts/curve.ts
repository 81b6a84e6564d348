// A score at each value of a setting, with a dot on the best.
import { color } from "../theme";
import { axis, line, Plot, type Tick, valueAxis } from "./plot";
import { extent } from "./sparkline";

interface Scores {
  xs: number[];
  /** NaN where there is no score. */
  ys: number[];
  best: number;
  xLabel: string;
  xTick: Tick;
  yTick?: Tick;
}

export class Curve extends Plot {
  show({ xs, ys, best, xLabel, xTick, yTick }: Scores): void {
    const scores = ys.map((score) => (Number.isNaN(score) ? null : score));
    const dot = { show: true, size: 9, fill: color("chosen") };
    const [least, greatest] = extent([0, 0.01, ...ys]);
    const range: [number, number] = [1.1 * least, 1.1 * greatest];
    this.draw(
      [xs, scores, scores.map((score, index) => (xs[index] === best ? score : null))],
      [line("trace", 2), line("chosen", 0, { points: dot })],
      {
        axes: [axis(xTick, { label: xLabel }), valueAxis(yTick)],
        scales: { x: { time: false }, y: { range } },
      },
    );
  }
}
