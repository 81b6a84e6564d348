// A uPlot chart that follows its box and the theme.
import uPlot from "uplot";
import { h } from "../dom";
import { count, decimal } from "../format";
import { color } from "../theme";

export type Tick = (value: number) => string;

export const wholeTick: Tick = (value) => (Number.isInteger(value) ? count(value) : "");

export function axis(tick: Tick, options: uPlot.Axis = {}): uPlot.Axis {
  return {
    font: "11px Inter, system-ui, sans-serif",
    labelFont: "12px Inter, system-ui, sans-serif",
    labelSize: 18,
    size: 26,
    gap: 6,
    stroke: color("muted"),
    grid: { stroke: color("grid"), width: 1 },
    ticks: { show: false },
    values: (_, ticks) => ticks.map(tick),
    ...options,
  };
}

export function valueAxis(tick: Tick = (value) => decimal(value, 6)): uPlot.Axis {
  const widest = (labels: string[] | null) => Math.max(4, ...(labels ?? []).map((l) => l.length));
  return axis(tick, { size: (_, labels) => 14 + 6.5 * widest(labels) });
}

/** `role` names a colour of the style sheet. */
export function line(role: string, width: number, options: uPlot.Series = {}): uPlot.Series {
  return { stroke: color(role), width, points: { show: false }, ...options };
}

export function positions(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

export class Plot {
  readonly element: HTMLElement;
  chart?: uPlot;

  constructor(
    lifetime: AbortSignal,
    label: string,
    private readonly height: number,
  ) {
    this.element = h("div", { class: "plot", role: "img", "aria-label": label });
    this.element.style.height = `${height}px`;
    const observer = new ResizeObserver(() => this.chart?.setSize(this.size()));
    observer.observe(this.element);
    document.addEventListener("themechange", () => this.chart?.redraw(), { signal: lifetime });
    lifetime.addEventListener("abort", () => {
      observer.disconnect();
      this.chart?.destroy();
    });
  }

  /** Replaces the chart. `series` leaves out the first column of `data`, which is x. */
  draw(data: uPlot.AlignedData, series: uPlot.Series[], options: Partial<uPlot.Options> = {}) {
    const defaults: uPlot.Options = {
      ...this.size(),
      series: [{}, ...series],
      axes: [axis(wholeTick), valueAxis()],
      scales: { x: { time: false } },
      padding: [8, 16, 0, 0],
      legend: { show: false },
      cursor: { show: false },
    };
    this.chart?.destroy();
    this.chart = new uPlot({ ...defaults, ...options }, data, this.element);
    return this.chart;
  }

  private size(): { width: number; height: number } {
    return { width: this.element.clientWidth || 600, height: this.height };
  }
}
