import { defineConfig } from "vitest/config";

// `unit` needs only Node. `corpus` needs the public test data, and `integration` other programs and servers.
const project = (name: string, include: string[], exclude: string[], testTimeout: number) => ({
  test: { name, include, exclude, testTimeout, hookTimeout: testTimeout },
});

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      project("unit", ["test/**/*.test.ts"], ["test/corpus/**", "test/integration/**"], 120_000),
      project("corpus", ["test/corpus/**/*.test.ts"], [], 120_000),
      project("integration", ["test/integration/**/*.test.ts"], [], 600_000),
    ],
  },
});
