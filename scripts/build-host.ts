import { rmSync } from "node:fs";
import { build } from "esbuild";
import manifest from "../package.json" with { type: "json" };

const ENTRY_POINTS = {
  index: "host/src/index.ts",
  cli: "host/src/cli/main.ts",
  worker: "host/src/pipeline/worker.ts",
  "build-worker": "host/src/toolkit/build-worker.ts",
  "parquet-worker": "host/src/steps/formats/parquet/worker.ts",
};

/**
 * Bundles the host, because loading its modules one by one would take longer than a small run.
 * Gives the files that went into the bundle.
 */
export async function buildHost(): Promise<string[]> {
  rmSync("dist/chunks", { recursive: true, force: true });
  const { metafile } = await build({
    entryPoints: ENTRY_POINTS,
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    metafile: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    external: Object.entries(manifest).flatMap(([key, names]) =>
      /^(optionalD|peerD|d)ependencies$/.test(key) ? Object.keys(names) : [],
    ),
    // The CommonJS libraries in the bundle require Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  });
  return Object.keys(metafile.inputs);
}
