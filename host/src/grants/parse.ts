import { homedir } from "node:os";
import { resolve } from "node:path";
import * as v from "valibot";
import { type Place, type Problem, throwProblems } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { type Path, readYaml, type YamlFile } from "../support/yaml.ts";
import { type Entry, type Grants, sameReference } from "./grant.ts";
import { bytesOf, GRANT_FILE, intervalOf, keysAt, millisecondsOf, type WrittenEntry } from "./schema.ts";
import { canonicalOrigin, canonicalPath } from "./urls.ts";

/** Throws every problem at once. Relative folders start at `folder`. */
export function parseGrants(source: { text: string; file: string } | { value: unknown }, folder: string): Grants {
  const yaml: YamlFile =
    "text" in source ? readYaml(source.text, source.file) : { value: source.value, problems: [], locate: () => ({}) };
  throwProblems(yaml.problems);
  const result = v.safeParse(GRANT_FILE, yaml.value ?? {});
  const problems = new Map(result.issues?.map((issue) => explain(issue, yaml)).map((it) => [it.message, it]));
  throwProblems([...problems.values()].sort((a, b) => (a.line ?? 0) - (b.line ?? 0)));

  const plugins = Object.entries((result.success && result.output.plugins) || {});
  throwProblems(plugins.flatMap(([use, written]) => unclearSigner(use, written ?? {}, yaml)));
  const entries = plugins.map(([use, written]) =>
    readEntry(use, written ?? {}, folder, (...path) => yaml.locate(["plugins", use, ...path], "key")),
  );
  throwProblems(entries.flatMap((entry) => repeated(entry, entries)));
  return { file: "file" in source ? source.file : undefined, folder, entries };
}

function readEntry(use: string, written: WrittenEntry, folder: string, locate: (...path: Path) => Place): Entry {
  const {
    digest,
    publisher,
    name,
    http = [],
    read = [],
    write = [],
    env = [],
    reveal = [],
    functions = [],
    columns,
    limits = {},
  } = written;
  const absolute = (path: string): string => resolve(folder, path.replace(/^~(?=\/|$)/, homedir));
  return {
    use,
    digest,
    signer: publisher && name ? { publisher, name } : undefined,
    http: http.map((rule) => ({
      origin: canonicalOrigin(rule.origin) ?? rule.origin,
      methods: [...rule.methods],
      path: canonicalPath(rule.path ?? "/"),
      interval: rule.rate ? intervalOf(rule.rate) : undefined,
      secrets: rule.secrets ?? [],
      private: rule.private ?? false,
    })),
    read: read.map(absolute),
    write: write.map(absolute),
    env,
    reveal,
    functions,
    columns: columns && { allow: columns.allow, deny: columns.deny ?? [], place: locate("columns") },
    limits: {
      ...(limits.memory && { memory: bytesOf(limits.memory) }),
      ...(limits["call-time"] && { callTime: millisecondsOf(limits["call-time"]) }),
      ...(limits.fuel && { fuel: Number(limits.fuel) }),
    },
    disk: limits.disk ? bytesOf(limits.disk) : undefined,
    place: locate(),
  };
}

function explain(issue: v.GenericIssue, yaml: YamlFile): Problem {
  const path = issue.path?.map(({ key }) => key as string | number) ?? [];
  const parent = path.slice(0, -1);
  const problem = (code: string, message: string, place: Place): Problem => ({
    code,
    category: "usage",
    message,
    ...place,
  });
  // Valibot takes a list for a mapping whose keys are numbers.
  const list = issue.path?.findIndex(({ type, input }) => type === "object" && Array.isArray(input)) ?? -1;
  if (list >= 0) {
    const above = path.slice(0, list);
    return problem("bad-value", `${nameOf(above)} must be a mapping, not a list.`, yaml.locate(above));
  }
  if (issue.type === "never") {
    const key = String(path.at(-1));
    const message = `Unknown key "${key}" in ${nameOf(parent)}. ${suggest(key, keysAt(parent))}`;
    return problem("unknown-key", message, yaml.locate(path, "key"));
  }
  if (issue.path?.at(-1)?.origin === "key") {
    return problem("key-required", `${nameOf(parent)} needs "${path.at(-1)}".`, yaml.locate(parent));
  }
  return problem("bad-value", `${nameOf(path)} must be ${issue.message}.`, yaml.locate(path));
}

function nameOf(path: Path): string {
  if (path.length === 0) return "the grants";
  return path.map((key, index) => (typeof key === "number" ? `[${key}]` : `${index ? "." : ""}${key}`)).join("");
}

function unclearSigner(use: string, { digest, publisher, name }: WrittenEntry, yaml: YamlFile): Problem[] {
  const problem = (code: string, message: string): Problem[] => [
    { code, category: "usage", message: `The grant of "${use}" ${message}`, ...yaml.locate(["plugins", use], "key") },
  ];
  if (publisher && digest) return problem("bad-value", 'has both "digest" and "publisher". Keep one.');
  if (publisher && !name)
    return problem("key-required", `needs "name", or it would cover the publisher's other plugins.`);
  return name !== undefined && !publisher ? problem("key-required", 'has a "name" but no "publisher".') : [];
}

function repeated(entry: Entry, entries: readonly Entry[]): Problem[] {
  const first = entries.find(({ use }) => sameReference(use, entry.use));
  if (first === entry) return [];
  const message = `"${entry.use}" is the same plugin as "${first?.use}". Join the two grants.`;
  return [{ code: "duplicate-grant", category: "usage", message, ...entry.place }];
}
