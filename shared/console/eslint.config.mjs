// Lint rules for the pages' script. The packages are those that infra/ installs.
import { createRequire } from "node:module";

const js = createRequire(new URL("../../infra/", import.meta.url))("@eslint/js");

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc checks names, and knows the browser's.
      "no-undef": "off",
      eqeqeq: "error",
      "no-eval": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Customers' text must stay text.",
        })),
      ],
    },
  },
];
