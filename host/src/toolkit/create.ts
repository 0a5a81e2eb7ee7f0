// Makes a new plugin's folder from templates/.
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { Kind } from "../contract/documents.ts";
import { usageError } from "../support/errors.ts";
import { fileProblem } from "../support/files.ts";
import { packagePath } from "../support/paths.ts";
import { compilerFolder } from "./compilers.ts";
import { PROJECT_FILES } from "./project.ts";

export type Language = "as" | "rust";

const SOURCES = { as: "plugin.as.ts", rust: "lib.rs" };
const SAMPLE = "people.csv";

const DESCRIPTIONS: Record<Kind, string> = {
  source: "Makes numbers and their squares.",
  transform: "Greets each name in a column.",
  sink: "Lists the values of a column in a file.",
  parser: "Reads lines of keys and values.",
  exporter: "Writes a table as HTML.",
  function: "Functions for sql and aggregate.",
};

/** Writes a working plugin, its cases and a pipeline into a folder that is new or empty. Returns the files' names. */
export function createProject(folder: string, kind: Kind, language: Language): string[] {
  const name = pluginName(folder);
  try {
    mkdirSync(folder, { recursive: true });
    if (readdirSync(folder).some((entry) => entry !== ".git")) {
      throw usageError("folder-not-empty", "The folder already has files. Name a new or empty one.", { file: folder });
    }
    const files = projectFiles(realpathSync(folder), kind, language, name);
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), text);
    }
    return Object.keys(files).sort();
  } catch (error) {
    throw usageError(...fileProblem(error, "make the plugin's folder"), { file: folder });
  }
}

/** The folder's name in the letters that both a manifest and cargo allow. */
function pluginName(folder: string): string {
  const words = basename(resolve(folder))
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  const name = words?.join("-").slice(0, 48).replace(/-$/, "") ?? "";
  if (/^[a-z]/.test(name) && name !== "sluiceway") return name;
  const message =
    'A plugin is named after its folder. Start that with a letter from a to z, and avoid "sluiceway" alone.';
  throw usageError("bad-plugin-name", message, { file: folder });
}

function projectFiles(folder: string, kind: Kind, language: Language, name: string): Record<string, string> {
  const from = (path: string): string =>
    relative(folder, path)
      .replaceAll(sep, "/")
      .replace(/^(?!\.)/, "./");
  const values: Record<string, string> = {
    "my-plugin": name,
    DESCRIPTION: DESCRIPTIONS[kind],
    '"PACKAGE/sdk-rust"': JSON.stringify(from(packagePath("sdk-rust"))),
  };
  const marks = new RegExp(Object.keys(values).join("|"), "g");
  const template = (...path: string[]): string =>
    readFileSync(packagePath("templates", ...path), "utf8").replace(marks, (mark) => values[mark]);

  const shared = readdirSync(packagePath("templates", kind)).filter((file) => !Object.values(SOURCES).includes(file));
  const files = Object.fromEntries(shared.map((file) => [file, template(kind, file)]));
  if (files[PROJECT_FILES.pipeline].includes(SAMPLE)) files[SAMPLE] = template(SAMPLE);
  const source = template(kind, SOURCES[language]);
  const ignored = [PROJECT_FILES.component, "out", ...(language === "rust" ? ["target"] : [])];
  files[".gitignore"] = ignored.map((entry) => `/${entry}\n`).join("");
  if (language === "rust") return { ...files, "Cargo.toml": template("Cargo.template.toml"), "src/lib.rs": source };
  return { ...files, [SOURCES.as]: source, "tsconfig.json": `${JSON.stringify(editorSettings(from), null, 2)}\n` };
}

/** For editors only, which then know AssemblyScript's own types and find the SDK wherever the package is. */
function editorSettings(from: (path: string) => string): object {
  const compiler = compilerFolder("assemblyscript");
  const sdk = from(packagePath("sdk-as"));
  return {
    compilerOptions: {
      target: "esnext",
      module: "preserve",
      strict: true,
      noLib: true,
      noEmit: true,
      skipLibCheck: true,
      experimentalDecorators: true,
      useDefineForClassFields: false,
      types: [],
      paths: { "sluiceway/sdk": [`${sdk}/index.ts`], "sluiceway/sdk/*": [`${sdk}/*`] },
    },
    files: [from(join(compiler, "std/assembly/index.d.ts"))],
    include: ["**/*.as.ts"],
  };
}
