// A text box that suggests designs as the user types: the ARIA pattern of a combobox with a list.

import { element } from "./dom.js";
import { report } from "./messages.js";

export class Picker {
  #options = [];
  #active = 0;

  // `suggest(text)` gives options, each with a `title`, a `note` and a function `take`.
  constructor(input, suggest) {
    Object.assign(this, { input, suggest });
    this.list = Object.assign(element("ul", "suggestions"), { id: `${input.id}-list`, role: "listbox", hidden: true, tabIndex: -1 });
    document.body.append(this.list);
    Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: false, autocomplete: "off", spellcheck: false });
    input.setAttribute("aria-controls", this.list.id);
    for (const name of ["input", "focus", "click"]) input.addEventListener(name, () => this.#look());
    input.addEventListener("blur", () => this.#close());
    input.addEventListener("keydown", (event) => this.#press(event));
    this.list.addEventListener("pointerdown", (event) => event.preventDefault()); // which keeps the focus in the box
  }

  #look() {
    const looking = (this.looking = this.suggest(this.input.value.trim()).then((options) => {
      if (looking === this.looking) this.#open(options);
    }, (error) => {
      this.#close();
      report(error);
    }));
  }

  async #press(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") this.#close();
    if (move) {
      event.preventDefault();
      if (this.list.hidden) this.#look();
      else this.#activate(Math.max(0, Math.min(this.#options.length - 1, this.#active + move)));
    }
    if (event.key !== "Enter") return;
    await this.looking; // so that Enter takes the best match of all that was typed
    if (!this.list.hidden && this.#options.length) this.#take(this.#options[this.#active]);
  }

  #open(options) {
    this.#options = options;
    const items = options.map((option, index) => {
      const item = element("li", "", `${option.title} `, element("span", "note", option.note));
      return Object.assign(item, { id: `${this.list.id}-${index}`, role: "option", onclick: () => this.#take(option) });
    });
    this.list.replaceChildren(...(items.length ? items : [element("li", "muted", `No design here is named “${this.input.value.trim()}”.`)]));
    this.list.hidden = false;
    const { left, bottom } = this.input.getBoundingClientRect();
    Object.assign(this.list.style, { top: `${bottom + 2}px`, left: `${Math.min(left, innerWidth - this.list.offsetWidth - 4)}px` });
    this.input.ariaExpanded = true;
    if (items.length) this.#activate(0);
  }

  #activate(index) {
    this.#active = index;
    [...this.list.children].forEach((item, at) => (item.ariaSelected = at === index));
    this.list.children[index].scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", this.list.children[index].id);
  }

  #take(option) {
    this.#close();
    option.take();
  }

  #close() {
    this.looking = null;
    this.list.hidden = true;
    Object.assign(this.input, { value: "", ariaExpanded: false });
  }
}
