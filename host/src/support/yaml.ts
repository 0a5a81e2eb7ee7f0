import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Scalar,
  visit,
} from "yaml";
import { type Place, type Problem, runError, usageError } from "./errors.ts";
import { fileProblem } from "./files.ts";
import { replaceFileSync } from "./replace-file.ts";

const LARGEST_FILE = 4 * 2 ** 20;
/** The plain scalars that are not read as text. */
const KEYWORDS = new Set(["true", "false", "null", "~", ""]);
/** Advice for the mistakes whose cause the parser's own words hide. */
const ADVICE: Record<string, string> = {
  TAB_AS_INDENT: "Indent with spaces.",
  DUPLICATE_KEY: "Rename or remove one of the two.",
  BAD_DQ_ESCAPE: "Put text with backslashes in single quotes.",
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put quotes around a value that contains ": ".',
};

export type Path = readonly (string | number)[];

export interface YamlFile {
  /** Numbers stay as the text that was typed, so that no digit is lost. Undefined when there are problems. */
  value: unknown;
  problems: Problem[];
  /** The place of the key or value at `path`, or else of the nearest key above it. A number after a text is a position in it. */
  locate(path: Path, part?: "key" | "value"): Place;
}

/** Reads a file that a person wrote. `what` names it in errors, as in "pipeline file". */
export function readTextFile(path: string, what: string): string {
  let bytes: Buffer | undefined;
  try {
    if (statSync(path).size <= LARGEST_FILE) bytes = readFileSync(path);
  } catch (error) {
    throw usageError(...fileProblem(error, `read the ${what}`), { file: path });
  }
  if (!bytes) throw usageError("file-too-large", `This is over 4 MiB, too large for a ${what}.`, { file: path });
  // Windows PowerShell and Notepad save UTF-16, with a byte order mark.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw usageError("not-utf-8", `The ${what} is not UTF-8 text. Save it as UTF-8.`, { file: path });
  }
}

/** Whole or not at all, since half a grant file could lose a column rule. */
export function writeTextFile(file: string, text: string, what: string): void {
  try {
    const exists = existsSync(file);
    const target = exists ? realpathSync(file) : file;
    replaceFileSync(target, text, { mode: exists ? statSync(target).mode : undefined });
  } catch (error) {
    throw runError(...fileProblem(error, `write the ${what}`), { file });
  }
}

export function readYaml(text: string, file?: string): YamlFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, logLevel: "error" });
  const place = (offset: number): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  const problem = (message: string, offset: number): Problem => ({
    code: "bad-yaml",
    category: "usage",
    message: `Not valid YAML: ${message}`,
    ...place(offset),
  });
  const locate: YamlFile["locate"] = (path, part = "value") => place(offsetOf(document, text, path, part));

  // One slip often trips the parser several times, so each line reports its first.
  const byLine = new Map<number | undefined, Problem>();
  for (const { code, message, pos } of [...document.errors, ...document.warnings]) {
    const advice = text[pos[0] - 1] === "$" ? "Put quotes around a value with a parameter in it." : ADVICE[code];
    const sentence = code === "MULTIPLE_DOCS" ? "the file holds more than one document" : message;
    const found = problem(advice ? `${sentence}. ${advice}` : `${sentence}.`, pos[0]);
    if (!byLine.has(found.line)) byLine.set(found.line, found);
  }
  if (byLine.size > 0) return { value: undefined, problems: [...byLine.values()], locate };

  visit(document, {
    Scalar(_, node) {
      const isMergeKey = typeof node.value === "symbol";
      if (node.source !== undefined && !isMergeKey && !KEYWORDS.has(node.source)) node.value = node.source;
    },
  });
  try {
    return { value: document.toJS(), problems: [], locate };
  } catch (error) {
    // An alias has no anchor, or aliases multiply without bound.
    return { value: undefined, problems: [problem(`${(error as Error).message}.`, 0)], locate };
  }
}

/**
 * The text of an edited document, with the line ends of the `original`.
 * @internal The published types must not need the bundled library.
 */
export function printYaml(document: Document, original: string): string {
  // The library pads braces and brackets alike, and people write `{ methods: [GET] }`.
  visit(document, {
    Collection(_, node) {
      const stringify = node.toString.bind(node);
      const flowCollectionPadding = isMap(node) ? " " : "";
      node.toString = (context, ...rest) => stringify(context && { ...context, flowCollectionPadding }, ...rest);
    },
  });
  const text = document.toString({ lineWidth: 0 });
  return original.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text;
}

function offsetOf(document: Document, text: string, path: Path, part: "key" | "value"): number {
  let node: unknown = document.contents;
  let key: unknown;
  for (const name of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) && node.items.find((item) => isScalar(item.key) && String(item.key.value) === `${name}`);
    if (pair) [key, node] = [pair.key, pair.value];
    else if (isSeq(node) && typeof name === "number" && node.items[name]) key = node = node.items[name];
    else if (isScalar(node) && typeof name === "number" && name > 0) return offsetInside(node, text, name);
    else if (isScalar(node) && node.value !== null) break;
    else return startOf(key);
  }
  return startOf(part === "value" && isScalar(node) && node.value !== null ? node : (key ?? node));
}

/** Where a character of a scalar was written. Quotes, escapes and indentation only add characters, which are passed over. */
function offsetInside({ value, range, type }: Scalar, text: string, position: number): number {
  const [start, end] = range ?? [0, 0];
  let at = type?.startsWith("BLOCK") ? text.indexOf("\n", start) : start + Number(type !== "PLAIN");
  const characters = String(value);
  for (let index = 0; index < characters.length; index++) {
    if (/\s/.test(characters[index])) continue;
    const found = text.indexOf(characters[index], at);
    if (found < 0 || found >= end) break;
    if (index >= position) return found;
    at = found + 1;
  }
  return at;
}

function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}
