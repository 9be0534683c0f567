import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "src/schema.ts"] },
  js.configs.recommended,
  tseslint.configs.strict,
  { languageOptions: { globals: { console: "readonly", fetch: "readonly", process: "readonly", URL: "readonly" } } },
);
