import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
  js.configs.recommended,
  ...typescript.configs.recommended,
  { files: ["src/**"], rules: { "@typescript-eslint/explicit-module-boundary-types": "error" } },
  { files: ["test/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
);
