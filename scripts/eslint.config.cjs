// CommonJS, because only `require` looks in NODE_PATH, where scripts/lint.sh points.
const typescript = require("typescript-eslint");

module.exports = [
  ...typescript.configs.strict,
  { files: ["**/*.ts"], rules: { "@typescript-eslint/explicit-function-return-type": "error" } },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
];
