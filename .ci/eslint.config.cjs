const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { "max-len": ["error", { code: 120, tabWidth: 4 }] },
  },
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs" } },
];
