// Requests as a person reads them, and as the lines of a grant file that allow them.
import { basename, resolve } from "node:path";
import type { NamedRequest, Requests } from "../contract/documents.ts";
import { type Problem, printable } from "../support/errors.ts";
import { folderText } from "./folders.ts";
import type { Grant, Signer } from "./grant.ts";

export const NAMED_KEYS = ["read", "write", "env", "reveal", "functions"] as const;
export type NamedKey = (typeof NAMED_KEYS)[number];

const WORDS: Record<NamedKey, string> = {
  read: "read the files in",
  write: "read and change the files in",
  env: "read the environment variable",
  reveal: "see the value of the secret",
  functions: "call the host function",
};

/** A phrase for each request, to follow "wants to". */
export function describeRequests(requests: Requests): string[] {
  const http = (requests.http ?? []).map((request) => {
    const { origin, methods, path = "/", secrets = [] } = request;
    const carrying = secrets.length > 0 ? `, with the secret ${secrets.join(" and ")}` : "";
    return `send ${methods.join(", ")} requests to ${origin}${path === "/" ? "" : path}${carrying}${remarks(request)}`;
  });
  const named = NAMED_KEYS.flatMap((key) =>
    (requests[key] ?? []).map((request) => `${WORDS[key]} ${request.name}${remarks(request)}`),
  );
  return [...http, ...named].map(printable);
}

function remarks({ optional, reason }: Omit<NamedRequest, "name">): string {
  return `${optional ? " (optional)" : ""}${reason ? ` (it says: ${JSON.stringify(reason)})` : ""}`;
}

/** An item under `http`, as written. */
interface HttpLine {
  origin: string;
  methods: string[];
  path?: string;
  secrets?: string[];
  private?: boolean;
}

/** What to add to a plugin's entry, as written. */
export type Additions = { digest?: string; signer?: Signer; http: HttpLine[] } & Record<NamedKey, string[]>;

/** `folder` is where the requests' relative paths start. */
export function additionsFor(grant: Grant, requests: Requests, folder: string): Additions {
  const names = (key: NamedKey): string[] => (requests[key] ?? []).map(({ name }) => name);
  const folders = (key: NamedKey): string[] =>
    names(key).map((name) => folderText(grant.folder ?? folder, resolve(folder, name)));
  return {
    digest: grant.stale || !(grant.bundled || grant.listed) ? grant.digest : undefined,
    http: (requests.http ?? []).map(({ origin, methods, path = "/", secrets = [] }) => ({
      origin,
      methods,
      ...(path !== "/" && { path }),
      ...(secrets.length > 0 && { secrets }),
    })),
    read: folders("read"),
    write: folders("write"),
    env: names("env"),
    reveal: names("reveal"),
    functions: names("functions"),
  };
}

export function grantLines(use: string, additions: Additions): string {
  const lines = ["plugins:", `  ${scalar(use)}:`];
  if (additions.digest) lines.push(`    digest: ${scalar(additions.digest)}`);
  if (additions.http.length > 0) lines.push("    http:");
  for (const rule of additions.http) {
    const pairs = Object.entries(rule).map(([key, value]) => `${key}: ${flow(value)}`);
    lines.push(`      - { ${pairs.join(", ")} }`);
  }
  for (const key of NAMED_KEYS) if (additions[key].length > 0) lines.push(`    ${key}: ${flow(additions[key])}`);
  return lines.join("\n");
}

/** A call that the grant stopped. `tried` follows "tried to". */
export function denialProblem(grant: Grant, tried: string, remedy?: Additions): Problem {
  const sentence = `Plugin "${grant.use}" tried to ${tried}`;
  const problem = { code: "grant-denied", category: "grant" } as const;
  if (!remedy) return { ...problem, message: `${sentence}.` };
  return {
    ...problem,
    message: `${sentence}, which is not granted. To allow it, add to ${fileName(grant)}:`,
    detail: grantLines(grant.use, remedy),
  };
}

export function describeSigner(signer: Signer | undefined): string {
  return signer ? printable(`signed as "${signer.name}" by ${signer.publisher}`) : "not signed";
}

export function fileName(grant: Grant): string {
  return grant.file ? basename(grant.file) : "grants.yaml";
}

function flow(value: string | string[] | boolean): string {
  if (typeof value === "boolean") return String(value);
  return Array.isArray(value) ? `[${value.map(scalar).join(", ")}]` : scalar(value);
}

/** A plugin chooses much of this text, so all but plain words is quoted. */
export function scalar(text: string): string {
  const plain = /^([a-z_/]|\.\.?\/)[\w./-]*$/i.test(text) && !/^(true|false|null)$/i.test(text);
  return plain ? text : JSON.stringify(text);
}
