// Every design that can be clicked: training shapes, kept designs, uploads, and a study's trials as they arrive.

import { Stopped, ask, post } from "./api.js";
import { $, element } from "./dom.js";
import { showLegend } from "./marks.js";
import { report } from "./messages.js";

const POLL_MS = 1500;

export class Catalogue {
  trials = [];
  own = [];

  // `changed(stamp)` is called when the study has changed.
  constructor(about, { map, front, load, changed }) {
    Object.assign(this, { about, map, front, load, changed });
    this.shapes = about.learned_from > 1 ? about.shapes.map((shape) => ({ ...shape, mark: "training" })) : [];
    this.#list();
  }

  async refreshOwn() {
    this.own = (await ask("own")).map((design) => ({ ...design, mark: "yours" }));
    $("#kept ul").replaceChildren(...this.own.map((design) => this.#item(design)));
    this.#list();
  }

  async refresh() {
    const study = await ask("trials", { known: this.stamp ?? "" });
    if (!study) return;
    this.stamp = study.stamp;
    this.trials = study.trials.map((trial) => ({
      ...trial,
      title: `${trial.title}: ${trial.state}`,
      mark: trial.baseline ? "baseline" : study.best.includes(trial.number) ? "best" : trial.state,
    }));
    this.#list();
    this.front.showStudy(study, this.trials);
    this.changed(study.stamp);
  }

  // It also finds out when the server has stopped, and calls `resumed` if it answers again, as through a new tunnel.
  async watch(resumed) {
    for (;;) {
      await new Promise((resume) => setTimeout(resume, POLL_MS));
      if (document.hidden) continue;
      try {
        await this.refresh();
        this.#tally();
        if ($("#stopped").open) resumed();
      } catch (error) {
        if (error instanceof Stopped) report(error);
        else $("#tally").textContent = `⚠ ${error.message}`;
      }
    }
  }

  #item({ key, title, note }) {
    const remove = async () => {
      if (note === "kept" && !confirm(`Delete the kept design “${title}” from the disk?`)) return;
      await post("remove", { key });
      await this.refreshOwn();
    };
    return element(
      "li",
      "",
      Object.assign(element("button", "small", title), { title, onclick: () => this.load(key) }),
      element("span", "note", note),
      Object.assign(element("button", "small", "Remove"), { ariaLabel: `Remove ${title}`, onclick: () => remove().catch(report) }),
    );
  }

  #list() {
    const points = [...this.shapes, ...this.trials, ...this.own];
    this.map.setPoints(points);
    this.map.draw();
    $("#fit-trials").hidden = !this.trials.length;
    showLegend(new Set([...points.map(({ mark }) => mark), "shown", this.about.is_study && "predicted"]));
    this.#tally();
  }

  #tally() {
    const { learned_from, kind, sliders, is_study } = this.about;
    const counts = ["feasible", "infeasible", "failed", "pending"]
      .map((state) => [this.trials.filter((trial) => trial.state === state).length, state])
      .filter(([count]) => count);
    const study = counts.length ? `Trials: ${counts.map((parts) => parts.join(" ")).join(" · ")}` : "No trials yet";
    const model = `${learned_from.toLocaleString("en-GB")} ${kind} shapes in ${sliders.titles.length} latents`;
    $("#tally").textContent = is_study ? study : model;
  }
}
