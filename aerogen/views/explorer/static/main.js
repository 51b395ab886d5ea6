// Joins the controls to the state, and the state to the display.

import { ask, post } from "./api.js";
import { Catalogue } from "./catalogue.js";
import { Display } from "./display.js";
import { $ } from "./dom.js";
import { offerDownloads, offerUpload } from "./files.js";
import { Follower } from "./follower.js";
import { Front } from "./front.js";
import { DesignMap } from "./map.js";
import { report, say } from "./messages.js";
import { Measures } from "./numbers.js";
import { Picker } from "./picker.js";
import { Sliders } from "./sliders.js";
import { State } from "./state.js";

const about = await ask("about");
const pageTitle = (document.title = `${about.name}: aerogen explorer`);
$("#name").textContent = about.name;
$("#front").hidden = $("#outputs").hidden = !about.is_study;
$("#map").hidden = about.learned_from < 2;
document.body.classList.add(about.kind);

const state = new State(about, show);
const load = (key) => state.load({ start: key });
const sliders = new Sliders(about, state, (slider) => display.checkSlider(slider));
const measures = new Measures(setMeasure);
const map = new DesignMap(about, load);
const front = about.is_study ? new Front(load) : null;
const display = new Display(about, { sliders, measures, map, front });
const catalogue = new Catalogue(about, { map, front, load, removed, changed: (stamp) => display.studyChanged(stamp) });
const morph = new Follower({
  ask: (query) => ask("morph", query),
  delay: 250,
  wait: () => map.showPath([]),
  show({ places, titles }) {
    [$("#from").textContent, $("#to").textContent] = titles;
    map.showPath(places);
  },
});
let unopened = null; // the state in the address, if it needs an upload that the server no longer has

function show() {
  const { design, against, now } = state;
  say("");
  sliders.show(design);
  measures.hold(now.held);
  [$("#undo").disabled, $("#redo").disabled] = [!state.canUndo, !state.canRedo];
  $("#morph").className = now.from ? "" : "idle";
  Object.assign($("#scrub"), { max: state.last, value: now.frame });
  morph.follow(now.from && { design: now.from, against: now.to });
  return display.show({ design, against });
}

// Measures that were typed before are held, until a slider is moved by hand or their box is emptied.
async function setMeasure(name, text) {
  const { now, design } = state;
  const { [name]: _, ...others } = now.held;
  if (!text) return state.set({ held: others });
  const wanted = { ...others, [name]: text };
  say("Working out the shape…");
  try {
    const { steps, missed, notice } = await ask("steps", { design, wanted });
    if (state.now !== now) return;
    state.edit({ steps }, { held: Object.fromEntries(Object.entries(wanted).filter(([key]) => !missed.includes(key))) });
    say(notice);
  } catch (error) {
    report(error);
  }
}

async function queue() {
  $("#queue").disabled = true;
  try {
    await post("queue", display.shown);
    await catalogue.refresh();
  } catch (error) {
    report(error);
  }
  display.offerQueue();
}

async function keep(event) {
  event.preventDefault();
  const name = $("#kept-name").value;
  const { folder } = await post("keep", { ...display.shown, name });
  $("#kept-name").value = "";
  await catalogue.refreshOwn();
  say(folder ? `It is kept in the folder ${folder}.` : "It is kept until the explorer stops, since this model has no file. Download it to keep it longer.");
}

function removed(key) {
  if (JSON.stringify(state.now).includes(key)) state.set(state.home);
}

async function uploaded(choice) {
  await catalogue.refreshOwn();
  if (JSON.stringify(unopened).includes(JSON.stringify(choice.start))) state.set(unopened);
  else state.load(choice);
}

const found = async (text, take) => (await ask("find", { text })).map((match) => ({ ...match, take: () => take(match.key) }));

new Picker($("#search"), async (text) => {
  const pasted = state.inAddress(text);
  if (pasted) return [{ title: "The design in this address", note: "", take: () => state.set(pasted) }];
  return [...measures.named(text), ...(await found(text, load))];
});
new Picker($("#against"), async (text) => {
  const compare = (against) => state.set({ against });
  const own = [
    { title: "Its start", note: "the design before the sliders or the morph changed it", take: () => compare(null) },
    { title: "The design shown now", note: "as it is, while you go on", take: () => compare(state.design) },
  ];
  return [...(text ? [] : own), ...(await found(text, (start) => compare({ start })))];
});
offerDownloads(about, display);
offerUpload(about, uploaded);
$("#queue").addEventListener("click", queue);
$("#kept form").addEventListener("submit", (event) => keep(event).catch(report));
$("#scrub").addEventListener("input", ({ target }) => state.set({ frame: target.valueAsNumber, held: {} }, target));
$("#undo").addEventListener("click", () => state.undo());
$("#redo").addEventListener("click", () => state.redo());
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || event.target.type === "text") return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) state.redo();
  else state.undo();
});

await Promise.all([catalogue.refresh(), catalogue.refreshOwn()]).catch(report);
map.fit();
await show();
if (!display.shown && state.now !== state.home) {
  const cause = $("#message p").textContent;
  unopened = state.now;
  state.set(state.home);
  say(cause, { isError: true });
}
catalogue.watch(() => {
  $("#stopped").close();
  document.title = pageTitle;
  show();
});
