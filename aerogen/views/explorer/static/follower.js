// A slow answer that follows the shape: one question at a time, and never an answer to an earlier question.

import { Stopped } from "./api.js";
import { same } from "./dom.js";
import { report } from "./messages.js";

export class Follower {
  #wanted = null;
  #busy = false;
  #timer;

  // `wait` is called as soon as what is shown is out of date. `passing` gets answers that came too late.
  constructor({ ask, show, wait = () => {}, passing = () => {}, fail = report, delay = 0 }) {
    Object.assign(this, { ask, show, wait, passing, fail, delay });
  }

  // A null `query` only drops what is on its way.
  follow(query) {
    if (same(query, this.#wanted)) return;
    this.#wanted = query;
    this.wait();
    this.#schedule();
  }

  #schedule() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#run(), this.delay);
  }

  async #run() {
    const query = this.#wanted;
    if (this.#busy || query === null) return;
    this.#busy = true;
    let gaveWay = false; // the server answers null if it has broken off for a slider
    try {
      const answer = await this.ask(query);
      if (answer === null) gaveWay = true;
      else if (query === this.#wanted) this.show(answer, query);
      else if (this.#wanted !== null) this.passing(answer, query);
    } catch (error) {
      if (query === this.#wanted) (error instanceof Stopped ? report : this.fail)(error);
    }
    this.#busy = false;
    if (gaveWay || query !== this.#wanted) this.#schedule();
  }
}
