// Names that fit their room. The server lists the shorter forms of each.
import { make } from "./dom.js";

/** @type {WeakMap<Element, string[]>} */
const formsOf = new WeakMap();

/**
 * The longest form that fits, or else the shortest.
 * @param {string[]} forms
 * @param {(form: string) => boolean} fits
 */
const choose = (forms, fits) => forms.find(fits) ?? forms[forms.length - 1];

/**
 * For a font of one width.
 * @param {string[]} forms
 * @param {number} room In characters.
 */
export function caption(forms, room) {
  const form = choose(forms, (each) => each.length <= room);
  return form.length <= room ? form : `${form.slice(0, room - 1)}…`;
}

/**
 * An element that takes the room which is left in its line. See fitNames.
 * @param {string} name
 * @param {string[]} [shorter]
 */
export function fitted(name, shorter = []) {
  const element = Object.assign(make("span.fitted", name), { title: name });
  formsOf.set(element, [name, ...shorter]);
  return element;
}

/** @param {Element} parent In which such elements have been placed or resized. */
export function fitNames(parent) {
  const pen = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  const elements = [...parent.querySelectorAll(".fitted")];
  // All are measured before any is changed, so that the page is laid out once.
  const chosen = elements.map((element) => {
    const { fontWeight, fontSize, fontFamily } = getComputedStyle(element);
    pen.font = `${fontWeight} ${fontSize} ${fontFamily}`;
    return choose(formsOf.get(element) ?? [""], (form) => pen.measureText(form).width <= element.clientWidth - 1);
  });
  elements.forEach((element, i) => (element.textContent = chosen[i]));
}
