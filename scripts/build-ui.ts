import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const ENTRY_POINTS = ["main.tsx", "main.css", "index.html", "icon.svg"].map((name) => `host/ui/${name}`);
const RECORD = "dist/ui/.inputs.json";

/** Bundles the workbench's page unless nothing in it has changed, and gives the files that went into it. */
export async function buildUi(): Promise<string[]> {
  const recorded: string[] | undefined = existsSync(RECORD) ? JSON.parse(readFileSync(RECORD, "utf8")) : undefined;
  const changedAt = (file: string): number =>
    statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? Number.POSITIVE_INFINITY;
  if (recorded && ["scripts/build-ui.ts", ...recorded].every((file) => changedAt(file) < changedAt(RECORD)))
    return recorded;

  const { metafile } = await build({
    entryPoints: ENTRY_POINTS,
    outdir: "dist/ui",
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    format: "esm",
    minify: true,
    metafile: true,
    legalComments: "none",
  });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  writeFileSync(RECORD, JSON.stringify(inputs));
  return inputs;
}
