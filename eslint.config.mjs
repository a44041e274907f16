import js from "@eslint/js";

export default [
  // The page scripts alone: virtual environments hold JavaScript too.
  { ignores: ["*", "!daemon/", "!bh/"] },
  {
    files: ["daemon/**/*.js", "bh/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      ...js.configs.recommended.rules,
      // The daemon joins these files inside one function, so they share their top-level names.
      // tsc sees them all at once and reports the undefined ones.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local", argsIgnorePattern: "^_" }],
      eqeqeq: ["error", "smart"],
      "no-var": "error",
    },
  },
];
