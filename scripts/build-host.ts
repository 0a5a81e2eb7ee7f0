import { rmSync } from "node:fs";
import { build } from "esbuild";
import manifest from "../package.json" with { type: "json" };

/** Bundles the host, because loading its modules one by one would take longer than a small run. */
export async function buildHost(): Promise<void> {
  rmSync("dist/chunks", { recursive: true, force: true });
  await build({
    entryPoints: { index: "host/src/index.ts", cli: "host/src/cli/main.ts", worker: "host/src/pipeline/worker.ts" },
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    external: Object.keys(manifest.dependencies),
    // The CommonJS libraries in the bundle require Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  });
}
