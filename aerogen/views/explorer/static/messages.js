// Errors and notices, which last until the user's next change, and the sign that the server has stopped.

import { Stopped } from "./api.js";
import { $ } from "./dom.js";

export function say(text, { isError = false } = {}) {
  $("#message p").textContent = text;
  Object.assign($("#message"), { hidden: !text, className: isError ? "error" : "" });
  $("#orientation").hidden = true;
}

export function report(error) {
  if (!(error instanceof Stopped)) return say(error.message, { isError: true });
  if (!$("#stopped").open) $("#stopped").showModal();
  document.title = "Stopped: aerogen explorer";
}

$("#close").addEventListener("click", () => say(""));
