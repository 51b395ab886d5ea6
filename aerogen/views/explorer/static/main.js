// Joins the controls to the state, and the state to the display.

import { Stopped, ask, post } from "./api.js";
import { Catalogue } from "./catalogue.js";
import { Display } from "./display.js";
import { $, same } from "./dom.js";
import { offerDownloads, offerUpload } from "./files.js";
import { Follower } from "./follower.js";
import { Front } from "./front.js";
import { DesignMap } from "./map.js";
import { report, say } from "./messages.js";
import { Measures } from "./numbers.js";
import { Picker } from "./picker.js";
import { Plots } from "./plots.js";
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
const plots = about.flow ? new Plots(about, (flow) => state.set({ flow })) : null;
const display = new Display(about, { sliders, measures, plots, map, front });
const catalogue = new Catalogue(about, { map, front, load, changed: (stamp) => display.studyChanged(stamp) });
const morph = new Follower({
  ask: (query) => ask("morph", query),
  delay: 250,
  wait: () => map.showPath([]),
  show({ places, titles }) {
    [$("#from").textContent, $("#to").textContent] = titles;
    map.showPath(places);
  },
});
let drawn = state.home; // the last state that could be shown
let awaited = null; // one that could not, perhaps for want of a file that the user will upload again
let drawing = null;
let solving = Promise.resolve();

function show() {
  const { design, against, now } = state;
  say("");
  sliders.show(design);
  measures.hold(now.held);
  plots?.setFlow(now.flow);
  [$("#undo").disabled, $("#redo").disabled] = [!state.canUndo, !state.canRedo];
  $("#morph").className = now.from ? "" : "idle";
  Object.assign($("#scrub"), { max: state.last, value: now.frame });
  morph.follow(now.from && { design: now.from, against: now.to });
  drawing = display.show({ design, against }).then(
    () => (drawn = state.now),
    (error) => {
      if (now !== state.now) return;
      // The controls go back to the design that is still on the screen.
      if (!(error instanceof Stopped) && now !== drawn) {
        awaited = now;
        state.replace(drawn);
      }
      report(error);
    },
  );
}

async function settled() {
  await solving;
  await drawing;
}

// Typed measures are worked out in turn. Nothing can be queued until the user has seen the result.
function setMeasure(name, text) {
  const turn = (solving = solving.then(() => solve(name, text)).catch(report));
  display.isChanging = true;
  display.offerQueue();
  settled().then(() => {
    display.isChanging = turn !== solving;
    display.offerQueue();
  });
}

// Measures that were typed before are held, until a slider is moved by hand or their box is emptied.
async function solve(name, text) {
  const { now, design } = state;
  const { [name]: _, ...others } = now.held;
  if (!text) return state.set({ held: others });
  const wanted = { ...others, [name]: text };
  say("Working out the shape…");
  const { steps, missed, notice } = await ask("steps", { design, wanted });
  if (!same(state.design, design)) return say(`The design changed meanwhile, so ${name} was not set.`);
  state.move(steps, { held: Object.fromEntries(Object.entries(wanted).filter(([key]) => !missed.includes(key))) });
  say(notice);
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
  await settled();
  const { folder } = await post("keep", { ...display.shown, name });
  $("#kept-name").value = "";
  await catalogue.refreshOwn();
  say(folder ? `It is kept in the folder ${folder}.` : "It is kept until the explorer stops, since this model has no file. Download it to keep it longer.");
}

const stemsFrom = (choice, key) => choice === key || Boolean(choice?.start && [choice.start, choice.end].some((part) => stemsFrom(part, key)));

async function uploaded(choice) {
  await catalogue.refreshOwn();
  const wanted = awaited && [awaited.from, awaited.to, awaited.against].some((each) => stemsFrom(each, choice.start));
  if (wanted) state.set(awaited);
  else state.load(choice);
  awaited = null;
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
offerDownloads(about, display, settled);
offerUpload(about, uploaded);
$("#queue").addEventListener("click", queue);
$("#kept form").addEventListener("submit", (event) => keep(event).catch(report));
$("#scrub").addEventListener("input", ({ target }) => state.set({ frame: target.valueAsNumber, held: {} }, target));
$("#undo").addEventListener("click", () => state.undo());
$("#redo").addEventListener("click", () => state.redo());
const isBeingEdited = (box) => box.type === "text" && box.value !== "" && !box.matches(".value:not(.typed)");
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || isBeingEdited(event.target)) return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) state.redo();
  else state.undo();
});

await Promise.all([catalogue.refresh(), catalogue.refreshOwn()]).catch(report);
map.fit();
show();
catalogue.watch(() => {
  $("#stopped").close();
  document.title = pageTitle;
  show();
});
