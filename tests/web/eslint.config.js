const { configs } = require("@eslint/js");
const { browser, node } = require("globals");

module.exports = [
  configs.recommended,
  { files: ["src/**"], languageOptions: { globals: browser } },
  { ignores: ["src/**"], languageOptions: { sourceType: "commonjs", globals: { ...node, ...browser } } },
];
