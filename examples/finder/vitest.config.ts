import { defineConfig } from "vitest/config";

// The first session packs and installs the package, and may download Pi.
export default defineConfig({ test: { testTimeout: 300_000 } });
