import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";

// Patterns are relative to the repository's root, where .ci/run starts ESLint.
export default defineConfig(
  globalIgnores(["**/testdata/", "dist/", ".ci/"]),
  js.configs.recommended,
  tseslint.configs.recommendedTypeChecked,
  {
    languageOptions: {
      parserOptions: { project: ["tsconfig.json", "tsconfig.page.json"], tsconfigRootDir: import.meta.dirname },
    },
    // The compiler knows Node's globals, and reports undefined names.
    rules: { "no-undef": "off" },
  },
  {
    // The examples import Pi's types, which only a Pi supplies. Tests have no types.
    files: ["examples/**", "**/*.test.mjs"],
    extends: [tseslint.configs.disableTypeChecked],
  },
  {
    files: ["**/*.cjs"],
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
);
