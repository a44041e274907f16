import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL(".", import.meta.url));
const pages = readdirSync(root).filter((name) => name.endsWith(".html"));

export default {
  root,
  base: "./", // so that the folder can be served under any path
  esbuild: { jsx: "automatic" },
  build: { emptyOutDir: false, rollupOptions: { input: pages.map((name) => root + name) } },
};
