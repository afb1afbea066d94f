// Making elements, and writing numbers. Strings only ever become text.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @param {string} name */
export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
export const dark = matchMedia("(prefers-color-scheme: dark)");

/**
 * @param {string} kind A tag, and classes after dots.
 * @param {...(Node | string)} children
 */
export function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children);
  return element;
}

/**
 * Whoever goes by the keyboard stays within the element.
 * @param {HTMLElement} element
 * @param {...Node} children
 */
export function refill(element, ...children) {
  const hadFocus = element.contains(document.activeElement);
  element.replaceChildren(...children);
  if (hadFocus) /** @type {HTMLElement | null} */ (element.querySelector("button, [tabindex]"))?.focus({ preventScroll: true });
}

/**
 * Buttons of which one is pressed.
 * @param {Record<string, string>} values By the button's id.
 * @param {(value: string) => void} choose
 * @returns {(value: string) => void} Shows the choice.
 */
export function tabs(values, choose) {
  const buttons = Object.entries(values);
  for (const [id, value] of buttons) byId(id).addEventListener("click", () => choose(value));
  return (chosen) => buttons.forEach(([id, value]) => byId(id).setAttribute("aria-pressed", `${value === chosen}`));
}

/**
 * Clears a canvas, at the screen's resolution.
 * @param {HTMLElement} element
 * @param {number} height
 */
export function paper(element, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  return pen;
}

/**
 * Calls it when the element's size or the colour scheme changes.
 * @param {HTMLElement} element
 * @param {() => void} draw
 */
export function keepDrawn(element, draw) {
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(element);
  dark.addEventListener("change", draw);
}

/**
 * Shows lines beside the pointer, or nothing.
 * @param {MouseEvent} event
 * @param {...Node} lines
 */
export function tip(event, ...lines) {
  const box = byId("tip");
  box.hidden = !lines.length;
  box.replaceChildren(...lines);
  box.style.left = "0";
  box.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - box.offsetWidth - 8))}px`;
  box.style.top = `${event.clientY + 18}px`;
}

/**
 * @param {HTMLElement} element
 * @param {string[][]} entries Names, each with its colour.
 */
export function legend(element, entries) {
  element.replaceChildren(...entries.flatMap(([name, fill]) => {
    const swatch = make("i");
    swatch.style.background = fill;
    return [swatch, name];
  }));
}

/** @param {number} number */
export const samplesText = (number) => `${number} sample${number === 1 ? "" : "s"}`;
/** @param {number} percent */
export const share = (percent) => `${percent.toFixed(2)}%`;
/** @param {number} nanoseconds */
export const duration = (nanoseconds) =>
  nanoseconds >= 1e9 || !nanoseconds ? `${+(nanoseconds / 1e9).toFixed(3)} s` : `${+(nanoseconds / 1e6).toFixed(3)} ms`;
/** @param {number} nanoseconds From the first sample, all of whose digits count. */
export const moment = (nanoseconds) => (nanoseconds >= 1e9 || !nanoseconds ? `${nanoseconds / 1e9} s` : `${nanoseconds / 1e6} ms`);
