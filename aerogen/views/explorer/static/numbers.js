// The measures of the design shown, and its results or predictions.

import { $, element } from "./dom.js";

const VERDICTS = {
  known: { kept: "✓ kept", broken: "✗ broken" },
  predicted: { kept: "likely kept", broken: "likely broken", unsure: "in doubt" },
};
const AWAITED = { text: "…", interval: "", change: "", tone: "", verdict: "" };

function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// One number. A goal or a prediction takes a second line, for its limits, its verdict and its interval.
class Row {
  constructor(name, value) {
    const parts = ["label", "unit", "change", "goal", "verdict", "interval"].map((part) => [part, element("span", part)]);
    const { label, unit, change, goal, verdict, interval } = (this.parts = Object.fromEntries(parts));
    this.value = value;
    this.second = element("div", "", element("span", "wanted", goal, " ", verdict), interval);
    const first = element("div", "", label, element("span", "figures", value, unit, change));
    this.element = Object.assign(element("div", "reading", first, this.second), { title: name });
  }

  isLong({ goal, interval }) {
    return Boolean(goal || interval);
  }

  // With no `reading`, the row stays, so that nothing jumps, but none of its numbers does.
  show(reading) {
    const { label, text, interval, unit, change, tone, goal, verdict } = (this.reading = reading ?? { ...this.reading, ...AWAITED });
    const said = VERDICTS[interval ? "predicted" : "known"][verdict] ?? "";
    const texts = { label, unit: unit && ` ${unit}`, change, goal, verdict: said, interval };
    for (const [part, words] of Object.entries(texts)) write(this.parts[part], words);
    this.parts.change.className = `change ${tone}`;
    this.element.dataset.verdict = verdict;
    if (reading) this.second.hidden = !this.isLong(reading);
    if (this.value.tagName !== "INPUT") write(this.value, text);
    else if (!this.value.matches(".typed")) this.value.value = text;
  }
}

// Rows are kept from one design to the next, so that a box keeps its focus.
class Rows {
  all = new Map();

  constructor(container, makeRow) {
    Object.assign(this, { container, makeRow });
  }

  show(readings) {
    if (!readings) return this.all.forEach((row) => row.show(null));
    if (readings.map(({ name }) => name).join() !== [...this.all.keys()].join()) {
      this.all = new Map(readings.map((reading) => [reading.name, this.all.get(reading.name) ?? this.makeRow(reading)]));
      this.container.replaceChildren(...[...this.all.values()].map((row) => row.element));
    }
    for (const reading of readings) this.all.get(reading.name).show(reading);
  }
}

export class Measures {
  // `typed(name, text)` is called for a value that the user has entered.
  constructor(typed) {
    this.typed = typed;
    this.rows = new Rows($("#measures .readings"), (reading) => this.#row(reading));
  }

  show(measures) {
    this.derived = measures?.derived ?? this.derived;
    this.rows.show(measures?.readings);
    const fault = measures?.fault;
    Object.assign($("#fault"), { hidden: !fault, textContent: fault ? `Not a valid design: ${fault}` : "" });
  }

  hold(held) {
    this.held = held;
    for (const [name, row] of this.rows.all) row.element.classList.toggle("held", name in held);
  }

  // Options for the search box, for text such as "span 36" or "sweep = 28".
  named(text) {
    const [, words, number, given] = text.match(/^(.*?[^\s=])[\s=]+([-−+]?[\d.,]+)\s*(\D*)$/) ?? [];
    const plain = (name) => name.toLowerCase().replaceAll("_", " ");
    return [...this.rows.all.values()]
      .filter(({ reading, value }) => words && !value.readOnly && [reading.name, reading.label].map(plain).includes(plain(words)))
      .map(({ reading: { name, label, unit } }) => ({
        title: `Set ${label} to ${number} ${given || unit}`,
        note: "",
        take: () => this.typed(name, given && given !== unit ? `${number} ${given}` : number), // another unit is refused
      }));
  }

  #row({ name, label }) {
    const box = Object.assign(element("input", "value"), { type: "text", ariaLabel: label, readOnly: this.derived.includes(name) });
    const row = new Row(name, box);
    row.isLong = ({ goal, by_default, verdict }) => Boolean(goal) && (!by_default || verdict === "broken");
    const finish = () => {
      box.classList.remove("typed");
      row.show(row.reading);
    };
    row.element.classList.toggle("held", name in this.held);
    box.addEventListener("focus", () => box.select());
    box.addEventListener("input", () => box.classList.add("typed"));
    box.addEventListener("keydown", ({ key }) => key === "Escape" && finish());
    box.addEventListener("blur", finish);
    box.addEventListener("change", () => {
      if (box.matches(".typed")) this.typed(name, box.value.trim());
      finish();
    });
    return row;
  }
}

export class Outputs {
  constructor() {
    const rows = (container) => new Rows(container, ({ name }) => new Row(name, element("span", "value")));
    [this.goals, this.defaults, this.others] = ["#outputs .readings", "#defaults div", "#others div"].map($).map(rows);
  }

  show(outputs, againstTitle) {
    const { source, status, feasible, far, reason, readings, against_source } = outputs ?? {};
    const defaults = readings?.filter(({ by_default }) => by_default);
    this.goals.show(readings?.filter(({ goal, by_default }) => goal && !by_default));
    this.defaults.show(defaults);
    this.others.show(readings?.filter(({ goal, by_default }) => !goal && !by_default));
    [$("#defaults").hidden, $("#others").hidden] = [!this.defaults.all.size, !this.others.all.size];
    const counts = Object.entries(VERDICTS[source === "predicted" ? "predicted" : "known"])
      .map(([verdict, words]) => [defaults?.filter((reading) => reading.verdict === verdict).length, words])
      .filter(([count]) => count);
    $("#defaults summary").textContent = `Default limits: ${counts.map((parts) => parts.join(" ")).join(", ") || "…"}`;
    $("#others summary").textContent = `Other outputs (${this.others.all.size})`;
    $("#outputs").className = source ?? "";

    const tag = status === "failed" ? "failed" : source;
    const words = { failed: "Evaluation failed", evaluated: `Evaluated · ${feasible ? "feasible" : "infeasible"}`, predicted: "Predicted" };
    Object.assign($("#source"), { className: `tag ${tag ?? "muted"}`, textContent: words[tag] ?? (outputs ? "No prediction" : "…") });
    const remarks = {
      evaluated: "The evaluator's results for exactly this shape.",
      predicted: far
        ? "⚠ Far from every evaluated design, so these estimates and their intervals are untested."
        : "Not results: the surrogate's estimates, each over its 95 % interval.",
    };
    const waiting = status === "pending" ? "Awaiting evaluation. " : "";
    const changes = readings?.length && against_source === "predicted" ? ` Changes are from a prediction for ${againstTitle}, which has no result.` : "";
    $("#remark").textContent = outputs ? waiting + (reason ?? remarks[source]) + changes : "";
  }
}
