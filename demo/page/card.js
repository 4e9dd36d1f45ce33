/** @typedef {"passed" | "refused" | "failed"} Tone Whether the app did it, stile refused it, or the app did not. */

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 */
export function part(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`The page has no ${selector}`);
}

/** @param {string} tag */
export const textElement = (tag, textContent = "") => Object.assign(document.createElement(tag), { textContent });

/**
 * @param {HTMLElement} card
 * @param {Tone | ""} className
 * @param {string} textContent
 */
export function say(card, className, textContent) {
  Object.assign(part(card, "output", HTMLOutputElement), { className, textContent });
}

/**
 * @param {HTMLFormElement} form
 * @param {(fields: Record<string, string>) => Promise<void>} handle
 */
export function onSubmit(form, handle) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])));
  });
}

/** A card's shrinking bar and its minutes and seconds. */
export class Countdown {
  #interval = 0;

  /**
   * @param {HTMLElement} card
   * @param {string} label
   * @param {() => void} onEnd
   */
  constructor(card, label, onEnd) {
    this.box = part(card, ".timer", HTMLElement);
    this.label = label;
    this.onEnd = onEnd;
  }

  /** @param {number} seconds */
  start(seconds) {
    this.stop();
    const endsAt = Date.now() + seconds * 1000;
    const tick = () => {
      const left = Math.max(0, (endsAt - Date.now()) / 1000);
      const whole = Math.ceil(left);
      part(this.box, "progress", HTMLProgressElement).value = left / seconds;
      part(this.box, "span", HTMLElement).textContent =
        `${this.label} ${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
      if (left > 0) return;
      this.stop();
      this.onEnd();
    };
    this.box.hidden = false;
    this.#interval = setInterval(tick, 250);
    tick();
  }

  stop() {
    clearInterval(this.#interval);
    this.box.hidden = true;
  }
}
