// Runs the AssemblyScript compiler on a plugin and gives its exports the contract's names.
import { relative } from "node:path";
import type { Program } from "assemblyscript";
import type { Transform } from "assemblyscript/asc";
import type Binaryen from "assemblyscript/binaryen";
import { KINDS } from "../contract/documents.ts";
import { type Problem, throwProblems, usageError } from "../support/errors.ts";
import { placeAborts } from "./build-aborts.ts";
import { asc, binaryen } from "./build-assemblyscript.ts";
import { assertEditable, editLibrary } from "./build-recipe.ts";
import { readSource, SDK, sourcePath } from "./build-sources.ts";

const ERROR = 3;
const MINIMAL_RUNTIME = 1;
const MOST_ERRORS = 20;

/** Files that tie a plugin to the SDK. */
const GLUE: Record<string, string> = {
  "sluiceway-exports.ts": 'export * from "sluiceway/sdk/abi/exports";',
  "sluiceway-runtime.ts": 'import "sluiceway/sdk/runtime/index.abi";',
};

editLibrary(asc.libraryFiles);
placeAborts();

export interface Compiled {
  core: Uint8Array;
  /** The text of each source that was read. */
  sources: Map<string, string>;
}

export async function compile(folder: string, entry: string, debug: boolean): Promise<Compiled> {
  const sources = new Map<string, string>();
  const written = new Map<string, string | Uint8Array>();
  const problems: Problem[] = [];
  const report = (message: string, place: Partial<Problem> = { file: shown(folder, entry) }): void => {
    problems.push({ code: "compile-error", category: "usage", message, ...place });
  };

  const { error } = await asc.main(
    [
      ...["sluiceway-exports.ts", entry, "--baseDir", folder, "--outFile", "core.wasm", "--sourceMap", "--debug"],
      ...["--runtime", "sluiceway-runtime", "--use", `abort=${SDK}runtime/index.abi/abort`],
      ...["--exportStart", "_initialize", "--enable", "simd", debug ? "-O0" : "-O3"],
    ],
    {
      stderr: asc.createMemoryStream(),
      readFile(name) {
        if (name === "asconfig.json") return null;
        if (Object.hasOwn(GLUE, name)) return GLUE[name];
        // The SDK is always this package's own, wherever the plugin is.
        const source = name.replaceAll("\\", "/").replace(/^.*node_modules\/sluiceway\/sdk\//, SDK);
        const text = readSource(folder, source);
        if (text !== null) sources.set(source, text);
        return text;
      },
      writeFile: (name, content) => void written.set(name, content),
      reportDiagnostic({ category, message, range }) {
        if (category !== ERROR) return;
        report(message, range ? locate(folder, range.source.normalizedPath, range.start) : undefined);
      },
      // The compiler also takes a class, and only a class is given the program; its types say otherwise.
      transforms: [transform(report) as unknown as Transform],
    },
  );
  throwProblems(problems.slice(0, MOST_ERRORS));
  const core = written.get("core.wasm");
  if (error || !(core instanceof Uint8Array)) {
    throw usageError("compile-error", `The compiler failed: ${error?.message}`, { file: shown(folder, entry) });
  }
  const map = JSON.parse(String(written.get("core.wasm.map")));
  const section = customSection(
    "sluiceway:source-map",
    JSON.stringify(debug ? map : { ...map, sourcesContent: undefined }),
  );
  return { core: Buffer.concat([core, section]), sources };
}

function transform(report: (message: string) => void): new () => object {
  return class {
    /** The compiler sets it. */
    declare program: Program;

    afterParse(): void {
      // The compiler takes a runtime it does not know for an incremental one, which needs a shadow stack.
      const { options, module } = this.program;
      const known = "runtime" in options && "stackSize" in options && "useShadowStack" in module;
      assertEditable(known, "its shadow stack cannot be turned off");
      options.runtime = MINIMAL_RUNTIME;
      options.stackSize = 0;
      module.useShadowStack = false;
    }

    afterCompile(module: Binaryen.Module): void {
      const used = [...this.program.instancesByName.keys()];
      const kinds = KINDS.filter((kind) => used.some((name) => declares(name, kind)));
      if (kinds.length === 0) report("The plugin declares no kind. Call one such as `transform<MyStep>()` at the top.");
      if (used.some((name) => KEYED_BY_ADDRESS.test(name))) {
        report("A Map or Set tells a Text or Decimal by its address, not its value. Use a KeyIndex, or `toString()`.");
      }
      nameExports(module, ["lifecycle", ...kinds]);
    }
  };
}

const KEYED_BY_ADDRESS = /^~lib\/(map\/Map|set\/Set)<~lib\/sluiceway\/sdk\/values\/(text\/Text|decimal\/Decimal)\b/;

/** Only functions that the plugin reaches are compiled, so the one that declares a kind tells. */
function declares(instance: string, kind: string): boolean {
  const declaration = `${SDK}kinds/${kind}/${kind}`;
  return instance.startsWith(`${declaration}<`) || instance === `${declaration}s`;
}

/** Keeps the exports of these interfaces. The optimiser then drops the code and the imports of the others. */
function nameExports(module: Binaryen.Module, interfaces: string[]): void {
  const exported = Array.from({ length: module.getNumExports() }, (_, index) =>
    binaryen.getExportInfo(module.getExportByIndex(index)),
  );
  const afterCall = exported.find(({ name }) => name === "cabi_post")?.value ?? "";
  for (const { name, value } of exported) {
    if (["memory", "cabi_realloc", "_initialize"].includes(name)) continue;
    module.removeExport(name);
    const [owner, call] = name.split("_");
    if (!value.startsWith(SDK) || !interfaces.includes(owner)) continue;
    const contractName = `sluiceway:plugin/${owner}@0.1.0#${call}`;
    module.addFunctionExport(value, contractName);
    if (call !== "close") module.addFunctionExport(afterCall, `cabi_post_${contractName}`);
  }
  module.runPasses(["remove-unused-module-elements"]);
}

function locate(folder: string, source: string, position: number): Partial<Problem> {
  const text = readSource(folder, source) ?? asc.libraryFiles[source.slice("~lib/".length, -".ts".length)] ?? "";
  const before = text.slice(0, position).split("\n");
  const line = before.length;
  const column = before[line - 1].length + 1;
  const code = text.split("\n")[line - 1].trimEnd().replaceAll("\t", " ");
  return { file: shown(folder, source), line, column, detail: `  ${code}\n  ${"^".padStart(column)}` };
}

function shown(folder: string, source: string): string {
  return source.startsWith("~lib/") && !source.startsWith(SDK) ? source : relative("", sourcePath(folder, source));
}

function customSection(name: string, content: string): Uint8Array {
  const body = Buffer.concat([Buffer.of(name.length), Buffer.from(name + content)]);
  const size = [0, 7, 14, 21].map((shift) => ((body.length >> shift) & 0x7f) | 0x80);
  return Buffer.concat([Buffer.of(0, ...size, 0), body]);
}
