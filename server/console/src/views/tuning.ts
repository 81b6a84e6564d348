// Choosing the settings under which a series' nearest neighbour most often has its label.
import { call } from "../api";
import { Curve } from "../charts/curve";
import { button, type Child, fill, h } from "../dom";
import * as fields from "../fields";
import { count, duration, percent, plural } from "../format";
import type { Candidate, Settings } from "../messages";
import { address, type Page } from "../page";
import { Task } from "../task";
import { card, columns, table } from "../widgets";
import { longJob, type Result } from "./long_job";

/** Larger collections are sampled unless the person says otherwise. */
const DEFAULT_SAMPLE = 1000;

function candidateRow({ comparison, normalize, loo_error, smoothed_error }: Candidate): Child[] {
  const normalized = normalize.replace("NORMALIZE_", "").toLowerCase();
  return [comparison.description, normalized, percent(loo_error), percent(smoothed_error)];
}

function verdict(page: Page, settings: Settings): Child {
  const { comparison, normalize, description } = settings;
  const applying = new Task(page.signal);
  const apply = () =>
    applying.run("Applying", async (job) => {
      await call("UpdateCollection", { collection: page.name, comparison, normalize }, job);
      page.reload();
      return "";
    });
  const inUse = description === page.collection.settings.description;
  const href = address(page.name, "search", { ...comparison, description: undefined });
  const comparable = normalize === page.collection.settings.normalize;
  return [
    h("p", { class: "verdict" }, description),
    h("p", { class: "note" }, inUse ? "The collection has these settings." : "Not in use yet."),
    h(
      "div",
      { class: "toolbar" },
      !inUse && !page.readOnly && button("Make it the default", apply, { class: "primary" }),
      comparable && h("a", { class: "button", href }, "Search with it"),
    ),
    applying.status,
  ];
}

export function tuning(page: Page): Child {
  const curve = new Curve(page.signal, "The error at each window", 260);
  const how = "The share of series whose nearest other series has another label.";
  const curveCard = card("Error by window", how, curve.element);
  const best = h("div");
  const tried = h("div");
  const triedCard = card("Finalists", "The least smoothed error wins.", tried);
  const comparisonFields = fields.comparisonFields(page, { withWindow: false });
  const measure = h("div", { class: "contents" }, comparisonFields);
  const large = Number(page.collection.series_count) > DEFAULT_SAMPLE;
  page.on(["all"], () => {
    measure.hidden = page.text("all") !== undefined;
  });

  function plan() {
    const all = page.text("all") !== undefined;
    const comparison = all ? {} : { ...fields.comparison(page), window: undefined };
    const sample = page.number("sample") ?? (large ? DEFAULT_SAMPLE : undefined);
    return {
      request: { all, comparison, sample: sample === undefined ? undefined : { size: sample } },
      flags: { all, ...comparison, sample },
    };
  }

  function show({ last }: Result<"Tune">): Child {
    const { trial } = last;
    curveCard.hidden = last.curve.length === 0;
    curve.show({
      xs: last.curve.map((point) => point.percent),
      ys: last.curve.map((point) => Number(point.loo_error)),
      best: last.best_window_percent,
      xLabel: "Window, as a share of the length",
      xTick: (value) => `${value}%`,
      yTick: percent,
    });
    const finalists = last.candidates.filter((each) => each.query_count === trial.query_count);
    triedCard.hidden = finalists.length === 0;
    const headings = ["Comparison", "Normalize", "#Error", "#Smoothed"];
    fill(tried, table(headings, finalists.map(candidateRow)));
    fill(best, verdict(page, last.settings));
    const chosen = finalists[0] ?? last.curve[last.best_window_percent];
    const asked = `${count(trial.query_count)} series of ${plural(trial.class_count, "label")}`;
    const error = `Leave-one-out error ${percent(chosen?.loo_error ?? Number.NaN)}`;
    return [h("b", {}, error), ` · ${asked}, in ${duration(last.seconds)}`];
  }

  return longJob(page, {
    method: "Tune",
    command: "tune",
    verb: "Tune",
    waiting: "Tuning",
    purpose: "Which settings suit the data? Tuning finds those that best tell its labels apart.",
    names: ["all", "sample"],
    fields: [
      fields.choice(page, "all", "Choose", [
        ["", "the window"],
        ["1", "all settings"],
      ]),
      measure,
      fields.field(page, "sample", "Sample", {
        placeholder: large ? String(DEFAULT_SAMPLE) : "all",
        min: 1,
        help: "How many series are asked about, each against all others",
      }),
    ],
    results: columns([curveCard, triedCard], card("Best settings", "", best)),
    plan,
    show,
  });
}
