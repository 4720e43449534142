import { readFileSync } from "node:fs";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

// A build started from a test or a dev server would inherit its NODE_ENV, and bundle the slow, debugging React.
process.env.NODE_ENV = "production";

/** Vite lists the licences of bundled scripts only, and the fonts' licence must travel with them too. */
const fontLicenses: Plugin = {
  name: "font-licenses",
  generateBundle() {
    for (const font of ["instrument-sans", "geist-mono"]) {
      const source = readFileSync(new URL(import.meta.resolve(`@fontsource-variable/${font}/LICENSE`)));
      this.emitFile({ type: "asset", fileName: `license-${font}.txt`, source });
    }
  },
};

export default defineConfig({
  // Relative, so that the page's <base> decides where Bide is mounted.
  base: "./",
  plugins: [react(), fontLicenses],
  resolve: { tsconfigPaths: true },
  build: {
    outDir: "../../dist/dashboard",
    emptyOutDir: true,
    // The content security policy allows no data: URLs for fonts.
    assetsInlineLimit: 0,
    license: { fileName: "licenses.md" },
    reportCompressedSize: false,
    // One file that is cached for ever makes each view faster than several that load on demand.
    chunkSizeWarningLimit: 1000,
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
