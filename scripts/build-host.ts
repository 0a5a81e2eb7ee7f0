import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import manifest from "../package.json" with { type: "json" };

/** ES modules, which share chunks and load them as needed. */
const ENTRY_POINTS = {
  index: "host/src/index.ts",
  testing: "host/src/toolkit/testing/index.ts",
  "build-worker": "host/src/toolkit/build-worker.ts",
  "sql-worker": "host/src/steps/sql/worker.ts",
  "parquet-worker": "host/src/formats/parquet/worker.ts",
};

/** What every run waits for. Each is one file, started by a small launcher from recorded bytecode. */
const PROGRAMS = { cli: "host/src/cli/main.ts", worker: "host/src/pipeline/worker.ts" };
/** They are CommonJS, because Node's loader of ES modules is slow to start. */
const LAUNCHERS: Record<string, string> = {
  cli: "host/src/cli/launcher.ts",
  worker: "host/src/pipeline/worker/launcher.ts",
};

/** Bundled although they are installed: they load faster so, and `require("msgpackr")` would load its native add-on. */
const BUNDLED_DEPENDENCIES = ["msgpackr", "valibot"];

const COMMON = {
  bundle: true,
  metafile: true,
  platform: "node",
  target: "node20.19",
  external: Object.entries(manifest)
    .flatMap(([key, names]) => (/^(optionalD|peerD|d)ependencies$/.test(key) ? Object.keys(names) : []))
    .filter((name) => !BUNDLED_DEPENDENCIES.includes(name))
    .concat("#jco/*"),
} satisfies BuildOptions;

/** Commander loads `child_process`, and so the network modules, for commands that are other programs. We have none. */
const WITHOUT_SUBPROGRAMS: Plugin = {
  name: "without-subprograms",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes("commander") ? { path, namespace: "unused" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "" }));
  },
};

/** Bundles the host, and gives the files that went into it. */
export async function buildHost(): Promise<string[]> {
  const metafiles = (await Promise.all([buildModules(), buildPrograms()])).map(({ metafile }) => metafile);
  const made = metafiles.flatMap(({ outputs }) => Object.keys(outputs));
  for (const file of readdirSync("dist/chunks").map((name) => `dist/chunks/${name}`)) {
    if (!made.some((output) => file.startsWith(output))) rmSync(file);
  }
  return metafiles.flatMap(({ inputs }) => Object.keys(inputs));
}

/** Runs the example once, so that the launchers can record the bytecode of all that a usual run needs. */
export function recordBytecode(): void {
  const out = mkdtempSync(join(tmpdir(), "sluiceway-build-"));
  const args = [
    manifest.bin.sluiceway,
    "run",
    "examples/rides/pipeline.yaml",
    "--workers",
    "1",
    "--param",
    `out=${out}`,
  ];
  execFileSync(process.execPath, args, { env: { ...process.env, SLUICEWAY_RECORD_BYTECODE: "1" }, stdio: "pipe" });
  rmSync(out, { recursive: true });
}

function buildModules() {
  return build({
    ...COMMON,
    entryPoints: ENTRY_POINTS,
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    splitting: true,
    format: "esm",
    // The CommonJS libraries in the bundle require Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  });
}

async function buildPrograms() {
  const result = await build({
    ...COMMON,
    entryPoints: PROGRAMS,
    outdir: "dist/chunks",
    entryNames: "[name]-[hash]",
    format: "cjs",
    banner: { js: '(function (require, importModule, bundleUrl) { "use strict";' },
    footer: { js: "})" },
    define: { "import.meta.url": "bundleUrl" },
    minifyWhitespace: true,
    lineLimit: 200,
    plugins: [WITHOUT_SUBPROGRAMS],
    write: false,
  });
  mkdirSync("dist/chunks", { recursive: true });
  for (const { path, text } of result.outputFiles) {
    // A script cannot `import()`, so its launcher does that for it.
    const script = text.replace(/\bimport\((?=\s*"|\w+\))/g, "importModule(");
    // What esbuild leaves unescaped is in regular expressions. One such character would double the source in memory.
    writeFileSync(
      path,
      script.replace(/[^\0-~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`),
    );
    const [name] = basename(path).split("-");
    const define = { BUNDLE: JSON.stringify(`chunks/${basename(path)}`) };
    await build({ ...COMMON, entryPoints: [LAUNCHERS[name]], define, format: "cjs", outfile: `dist/${name}.cjs` });
  }
  return result;
}
