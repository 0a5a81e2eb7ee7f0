// A plugin's life: new, build, test and dev.
import { join, resolve } from "node:path";
import type { Kind } from "../contract/documents.ts";
import { printable, runError } from "../support/errors.ts";
import { COMPILERS, type Compiler, requireCompiler } from "../toolkit/compilers.ts";
import { createProject, type Language } from "../toolkit/create.ts";
import { buildProject, PROJECT_FILES, projectSource } from "../toolkit/project.ts";
import { changes } from "../toolkit/watch.ts";
import { reportFailure } from "./failure.ts";
import { preview } from "./preview.ts";
import { type PipelineOptions, withHost } from "./session.ts";
import { count, paint, plural, print, say, untilSignal } from "./terminal.ts";

const onOutput = (line: string): void => say(printable(line));

export async function create(folder: string, { kind, lang }: { kind: Kind; lang: Language }): Promise<void> {
  const files = createProject(folder, kind, lang);
  const quoted = (path: string): string => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);
  const next = [
    `build ${quoted(folder)}`,
    `test ${quoted(folder)}`,
    `run ${quoted(join(folder, PROJECT_FILES.pipeline))}`,
    `dev ${quoted(folder)}`,
  ];
  const lines = [`Made ${folder}: ${files.join(", ")}`, "Next:", ...next.map((command) => `  sluiceway ${command}`)];
  say(lines.map(printable).join("\n"));
  // An editor needs the compiler's types before the first build.
  if (lang === "as") await requireCompiler("assemblyscript", onOutput);
}

export async function fetchCompilers(): Promise<void> {
  for (const [name, version] of Object.entries(COMPILERS))
    say(printable(`${name} ${version} is in ${await requireCompiler(name as Compiler, onOutput)}`));
}

export async function build(folder: string, { debug }: { debug?: boolean }): Promise<void> {
  const { path, digest, size } = await buildProject(folder, { debug, onOutput });
  // A plugin that the host would refuse should fail here, and its first run then finds it transpiled.
  const { manifest } = await withHost({}, (host) => host.inspect(resolve(path)));
  say(
    printable(`Built ${path}: ${manifest.name} ${manifest.version}, ${count(Math.ceil(size / 1024))} KiB, ${digest}`),
  );
}

export async function test(folder: string, { debug }: { debug?: boolean }): Promise<void> {
  const { runSuite } = await import("../toolkit/testing/suite.ts");
  let [passed, failed] = [0, 0];
  for await (const { name, failure } of runSuite(folder, { debug, onOutput })) {
    print(`${failure ? paint("red", "FAIL") : paint("green", "pass")}  ${printable(name)}`);
    for (const line of failure?.split("\n") ?? []) print(`      ${printable(line)}`);
    if (failure) failed++;
    else passed++;
  }
  if (failed > 0) throw runError("tests-failed", `${count(failed)} of ${plural(passed + failed, "test")} failed.`);
  say(`${plural(passed, "test")} passed.`);
}

export async function dev(
  folder: string,
  options: PipelineOptions & { debug?: boolean; pipeline?: string; step?: string; rows: number },
): Promise<void> {
  projectSource(folder);
  const stop = new AbortController();
  void untilSignal().then(() => stop.abort());
  for await (const _ of changes(folder, stop.signal)) {
    const start = performance.now();
    try {
      await buildProject(folder, { debug: options.debug, onOutput });
      await preview(options.pipeline ?? join(folder, PROJECT_FILES.pipeline), options);
    } catch (error) {
      reportFailure(error);
    }
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    say(paint("dim", printable(`${seconds} s. Watching ${folder}; Ctrl-C stops.`), process.stderr));
  }
}
