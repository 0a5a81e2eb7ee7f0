// Keeps the layout of the server's disk out of what tenants read.
import { homedir, tmpdir } from "node:os";
import { dirname, parse, sep } from "node:path";
import { type Problem, SluicewayError } from "./errors.ts";
import { shownPath } from "./files.ts";
import { cacheFolder, libraryFolder, packagePath } from "./paths.ts";
import { realPath } from "./reach.ts";

const HIDDEN = "[server path]";
const START = String.raw`(?<![\w./\\:\]-])`;
const END = String.raw`(?![\w-]|\.\w)`;
const REST = String.raw`[^\s"',;:)\]]*`;

export type HidePaths = (text: string) => string;

/** Shows paths in `folder` from there, and blanks those that start as one of the server's own folders does. */
export function pathHider(folder?: string, others: readonly (string | undefined)[] = []): HidePaths {
  let patterns: { own?: RegExp; server: RegExp } | undefined;
  const compile = (): NonNullable<typeof patterns> => {
    const own = spellings([folder]);
    const server = spellings([
      folder,
      ...others,
      process.cwd(),
      packagePath(),
      cacheFolder(),
      libraryFolder(),
      tmpdir(),
      homedir(),
    ]);
    const shortened = own.map((path) => shownPath(path)).filter((path) => !own.includes(path));
    const inside = [...own, ...shortened].map((path) => path + sep);
    return {
      own: own.length > 0 ? new RegExp(`${START}(?:(${anyOf(inside)})|(?:${anyOf(own)})${END})`, "g") : undefined,
      server: new RegExp(`${START}(?:file://)?(?:${anyOf(server.flatMap(withParents))})${END}${REST}`, "g"),
    };
  };
  return (text) => {
    patterns ??= compile();
    const { own, server } = patterns;
    return (own ? text.replace(own, (_, inside) => (inside ? "" : ".")) : text).replace(server, HIDDEN);
  };
}

/** A problem or a log entry without the server's paths. */
export function withoutPaths<Report extends Pick<Problem, "message" | "detail" | "file">>(
  report: Report,
  hide: HidePaths,
): Report {
  const { message, detail, file } = report;
  return {
    ...report,
    message: hide(message),
    ...(detail && { detail: hide(detail) }),
    ...(file && { file: hide(file) }),
  };
}

/** Changes the error itself, which so keeps its class and whatever else it carries. */
export function hidePathsIn(error: unknown, hide: HidePaths): unknown {
  if (!(error instanceof Error)) return error;
  if (error instanceof SluicewayError) {
    const problems = error.problems.map((problem) => withoutPaths(problem, hide));
    Object.assign(error, { problems });
  }
  // A DOMException's message has no setter.
  return Object.defineProperties(error, {
    message: { value: hide(error.message), writable: true, configurable: true },
    stack: { value: hide(error.stack ?? ""), writable: true, configurable: true },
  });
}

function spellings(paths: readonly (string | undefined)[]): string[] {
  const all = paths.flatMap((path) => (path ? [path, realPath(path) ?? path] : []));
  return all.map((path) => path.replace(/(?<=.)[/\\]$/, "")).filter((path) => path !== parse(path).root);
}

function withParents(path: string): string[] {
  return path === dirname(path) ? [] : [path, ...withParents(dirname(path))];
}

/** The longest first, so that a folder with a space in its name is matched whole. */
function anyOf(texts: string[]): string {
  const sorted = [...new Set(texts)].sort((a, b) => b.length - a.length);
  return sorted.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
}
