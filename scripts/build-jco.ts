// jco depends on an optimiser and a minifier of over 100 MiB, which Sluiceway never runs. So the package carries the
// parts that it does run, and does not depend on jco.
import { cpSync } from "node:fs";
import { build, type Plugin } from "esbuild";

const VENDOR = "node_modules/@bytecodealliance/jco-transpile/vendor";

const WITHOUT_MINIFIER: Plugin = {
  name: "without-minifier",
  setup(bundler) {
    bundler.onResolve({ filter: /^oxc-minify$/ }, ({ path }) => ({ path, namespace: "unused" }));
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "export const minify = undefined;" }));
  },
};

/** Gives the files that went into the bundles. */
export async function buildJco(): Promise<string[]> {
  // Its code looks for its Wasm modules in ../vendor.
  cpSync(VENDOR, "dist/jco/vendor", { recursive: true, filter: (path) => /(vendor|\.wasm)$/.test(path) });
  const { metafile } = await build({
    entryPoints: ["host/jco/transpile.ts", "host/jco/wasm-tools.ts"],
    outdir: "dist/jco/lib",
    bundle: true,
    metafile: true,
    platform: "node",
    target: "node20.19",
    format: "esm",
    external: ["@bytecodealliance/preview2-shim"],
    plugins: [WITHOUT_MINIFIER],
  });
  return Object.keys(metafile.inputs);
}
