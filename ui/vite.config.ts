import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [svelte()],
  logLevel: "warn",
  // The content security policy allows no inline asset.
  build: { assetsInlineLimit: 0, modulePreload: false, reportCompressedSize: false },
});
