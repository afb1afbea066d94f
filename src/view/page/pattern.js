// The search is matched twice: here for the marks, and by the server for the share.

/** @type {Record<string, string>} */
const CLASSES = {
  alpha: "a-zA-Z", digit: "0-9", alnum: "a-zA-Z0-9", upper: "A-Z", lower: "a-z", space: "\\s", blank: " \\t", xdigit: "0-9a-fA-F", punct: "!-/:-@[-`{-~",
};

/**
 * As --focus takes it, where a comma would part two patterns and there is no \\d.
 * @param {string} text
 */
export const focusOf = (text) => text.replace(/\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\{[\d,]*\}|\\.|,/g, (piece) =>
  piece[0] === "[" ? piece.replaceAll("\\d", "0-9") : { "\\d": "[0-9]", "\\D": "[^0-9]", ",": "[,]" }[piece] ?? piece);

/** @param {string} text */
export function patternOf(text) {
  try {
    return text ? new RegExp(text.replace(/\[:(\w+):\]/g, (whole, name) => CLASSES[name] ?? whole)) : null;
  } catch {
    return null;
  }
}
