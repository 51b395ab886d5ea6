// Taking a shape from the user, and giving one back.

import { post, request } from "./api.js";
import { $, element } from "./dom.js";
import { report, say } from "./messages.js";

// `added(choice)` is called with the design that was read. An orientation applies to one file only.
export function offerUpload({ orientation }, added) {
  let last;
  async function read(file) {
    say(`Reading ${file.name}…`);
    let canTurn = orientation.length > 0;
    try {
      const query = { name: file.name, ...Object.fromEntries(new FormData($("#orientation"))) };
      const { design, notices, is_new } = await post("upload", query, file);
      await added(design);
      say(notices.join(" "));
      canTurn &&= is_new;
    } catch (error) {
      report(error);
    }
    $("#orientation").hidden = !canTurn;
  }
  function upload(file) {
    if (!file) return;
    $("#orientation").reset();
    read((last = file));
    $("#upload").value = "";
  }
  $("#orientation").addEventListener("submit", (event) => {
    event.preventDefault();
    read(last);
  });
  $("#upload").addEventListener("change", (event) => upload(event.target.files[0]));
  $("#choose").addEventListener("click", () => $("#upload").click());
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    upload(event.dataTransfer.files[0]);
  });
}

// `settled()` waits for any change that the user has asked for.
export function offerDownloads({ formats }, display, settled) {
  async function download(format) {
    await settled();
    const { shown, view } = display;
    const address = URL.createObjectURL(await (await request("file", { design: shown.design, format })).blob());
    const stem = view.title.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
    Object.assign(element("a", ""), { href: address, download: `${stem || "design"}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
  }
  $("#format").append(...formats.map((format) => new Option(`.${format}`, format)));
  $("#download").addEventListener("click", () => download($("#format").value).catch(report));
}
