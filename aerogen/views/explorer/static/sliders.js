// The sliders, each labelled with the measures that it moves, and the parts that they must leave alone.

import { $, element } from "./dom.js";

const NOTES = {
  data: "A label gives the change from one more standard deviation (σ). Where a track is green, the design is within the data.",
  study: "These are the study's own variables. A label gives the change from one more step.",
};

export class Sliders {
  // `focused(index)` is called for the slider that the user turns to.
  constructor({ sliders: { titles, shares, unit }, reach, follows_data, parts }, state, focused) {
    this.unit = unit && ` ${unit}`;
    $("#sliders-title").textContent = follows_data ? "Directions of change" : "Design variables";
    $("#sliders-note").textContent = NOTES[follows_data ? "data" : "study"];
    this.rows = titles.map((title, index) => {
      const input = Object.assign(element("input", ""), { type: "range", min: -reach, max: reach, step: 0.02 });
      const row = { title, input, share: shares?.[index], output: element("output", ""), effects: element("div", "effects") };
      const move = (step) => state.move(this.stepsOf(state.design).with(index, step), { control: input });
      input.ariaLabel = title || `Direction ${index + 1}`;
      input.addEventListener("input", () => move(input.valueAsNumber));
      input.addEventListener("dblclick", () => move(0));
      input.addEventListener("focus", () => focused(index));
      $("#sliders").append(element("div", "slider", row.effects, input, row.output));
      this.#paint(row, { within: "00" });
      return row;
    });
    this.boxes = Object.entries(parts).map(([part, always]) => {
      const box = Object.assign(element("input", ""), { type: "checkbox", name: part, checked: always, disabled: always });
      const frozen = () => this.boxes.filter(({ checked, disabled }) => checked && !disabled).map(({ name }) => name);
      box.addEventListener("change", () => state.freeze(frozen()));
      $("#parts").append(Object.assign(element("label", "", box, part), { title: always ? "The study freezes this part" : "" }));
      return box;
    });
    $("#parts").hidden = !this.boxes.length;
    $("#reset").addEventListener("click", () => state.move([]));
  }

  // One for every slider. A typed measure gives steps that are finer than a slider's own.
  stepsOf({ steps }) {
    return this.rows.map((_, index) => steps?.[index] ?? 0);
  }

  show(design) {
    const steps = this.stepsOf(design);
    this.rows.forEach((row, index) => {
      const step = steps[index];
      if (row.step === step) return;
      row.input.value = row.step = step;
      const isMoved = Math.abs(step) >= 0.005;
      row.output.textContent = (isMoved ? `${step > 0 ? "+" : "−"}${Math.abs(step).toFixed(2)}` : "0") + this.unit;
      row.output.classList.toggle("moved", isMoved);
    });
    for (const box of this.boxes) box.checked = box.disabled || Boolean(design.frozen?.includes(box.name));
    $("#reset").disabled = !steps.some(Boolean);
  }

  // Each track says whether the design would stay within the data, at even places along its slider.
  shade(tracks) {
    this.rows.forEach((row, index) => this.#paint(row, { within: digits(tracks[index]) }));
  }

  // `valid` says whether there is a valid design, at even places along one slider. The others lose their marks.
  markInvalid(slider, valid) {
    this.rows.forEach((row, index) => this.#paint(row, { invalid: index === slider ? digits(valid.map((one) => !one)) : "00" }));
  }

  wait() {
    $("#sliders").classList.add("waiting");
  }

  label(effects) {
    $("#sliders").classList.remove("waiting");
    this.rows.forEach((row, index) => {
      const parts = effects[index].map(({ label, size }) => element("span", "", `${label} `, element("i", "", size)));
      const described = parts.map((part) => part.textContent).join(", ");
      if (!parts.length) parts.push(element("span", "muted", "moves no measure steadily"));
      if (effects[index].some(({ size }) => !size)) parts.splice(row.title ? 0 : 1, Infinity, element("span", "muted", "one more step gives no valid design"));
      const [first, ...others] = row.title ? [element("span", "", row.title), ...parts] : parts;
      row.effects.replaceChildren(element("div", "", shareOf(row), first), element("div", "", ...others));
      row.effects.title = described;
      row.input.ariaLabel = `${row.title || `Direction ${index + 1}`}: ${described}`;
    });
  }

  #paint(row, layers) {
    if (Object.entries(layers).every(([name, places]) => row[name] === places)) return;
    const { within = "00", invalid = "00" } = Object.assign(row, layers);
    row.input.style.setProperty("--track", `${stripes(invalid, "var(--bad)", "transparent")}, ${stripes(within, "var(--within)", "var(--rule)")}`);
  }
}

const digits = (flags) => flags.map(Number).join("");

function shareOf({ share }) {
  if (share === undefined) return "";
  const words = share < 0.005 ? "<1 %" : `${Math.round(100 * share)} %`;
  return Object.assign(element("b", "", words), { title: "This direction's share of all the change of shape" });
}

// A gradient with one colour where `places` has a 1, and another where it has a 0.
function stripes(places, on, off) {
  const stops = [...places.matchAll(/0+|1+/g)].map((run) => {
    const end = (100 * (run.index + run[0].length - 0.5)) / (places.length - 1);
    return `${run[0][0] === "1" ? on : off} 0 ${end}%`;
  });
  return `linear-gradient(to right, ${stops})`;
}
