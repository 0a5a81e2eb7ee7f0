// Compares what plugins request with what the grant file allows.
import { resolve } from "node:path";
import type { NamedRequest, Requests } from "../contract/documents.ts";
import type { Problem } from "../support/errors.ts";
import { isWithin } from "../support/reach.ts";
import { folderText } from "./folders.ts";
import { type Grant, type Grants, METHODS, type Permissions, sameReference } from "./grant.ts";
import {
  additionsFor,
  describeRequests,
  describeSigner,
  fileName,
  grantLines,
  NAMED_KEYS,
  type NamedKey,
} from "./lines.ts";
import { canonicalOrigin, canonicalPath, coversOrigin, coversPath, ruleFor } from "./urls.ts";

type HttpRequest = NonNullable<Requests["http"]>[number];

/** The requests that `held` does not cover, each once and in canonical form. Malformed ones are left out. */
export function ungranted(held: Permissions, requests: Requests, folder: string): Requests {
  const http = canonicalRequests(requests).flatMap((request) => {
    const methods = request.methods.filter((method) => !ruleFor(held.http, { ...request, method }));
    return methods.length > 0 ? [{ ...request, methods }] : [];
  });
  const missing: Requests = { http: distinct(http, (r) => JSON.stringify([r.origin, r.methods, r.path, r.secrets])) };
  for (const key of NAMED_KEYS) {
    const granted = key === "read" ? [...held.read, ...held.write] : held[key];
    const lacking = (requests[key] ?? []).filter(({ name }) => !granted.some((it) => covers(key, it, name, folder)));
    missing[key] = distinct(lacking, ({ name }) => name);
  }
  return missing;
}

export function requiredOnly(requests: Requests): Requests {
  const required: Requests = { http: requests.http?.filter(({ optional }) => !optional) };
  for (const key of NAMED_KEYS) required[key] = requests[key]?.filter(({ optional }) => !optional);
  return required;
}

/** What stops this plugin from running. `folder` is where the requests' relative paths start. */
export function missingGrants(grant: Grant, requests: Requests, folder: string): Problem[] {
  const malformed = (requests.http ?? []).filter((request) => !canonicalRequest(request));
  if (malformed.length > 0) {
    return describeRequests({ http: malformed }).map((phrase) => ({
      code: "bad-request",
      category: "usage",
      message: `Plugin "${grant.use}" asks to ${phrase}. No grant can allow that: it needs an http or https origin and methods among ${METHODS.join(", ")}.`,
    }));
  }
  const missing = ungranted(grant.stale ?? grant, requiredOnly(requests), folder);
  const wants = describeRequests(missing).join("; and to ");
  if (!grant.stale && !wants) return [];
  const advice = `Run "sluiceway grant" on the pipeline, or put this in ${fileName(grant)}:`;
  const detail = grantLines(grant.use, additionsFor(grant, missing, folder));
  const problem = (code: string, text: string): Problem[] => [
    { code, category: "grant", message: `Plugin "${grant.use}" ${text} ${advice}`, detail },
  ];
  if (!grant.stale) return problem("grant-missing", `is not granted what it needs: to ${wants}.`);
  const news = wants ? `It now also asks to ${wants}.` : "It asks for nothing new.";
  if (grant.stale.signer) {
    const [granted, actual] = [grant.stale.signer, grant.signer].map(describeSigner);
    const message = `Plugin "${grant.use}" is granted only when ${granted}, and it is ${actual}. ${news} Get the publisher's build, or review this one with "sluiceway grant".`;
    return [{ code: "publisher-changed", category: "grant", message }];
  }
  return grant.stale.digest
    ? problem("digest-changed", `has changed since it was granted. ${news}`)
    : problem("digest-missing", `has a grant that names no digest. ${news}`);
}

/** The parts of `held` that none of the requests touches, as if they were requests. */
export function unrequested(held: Permissions, requests: readonly Requests[], folder: string): Requests {
  const asked = requests.flatMap(canonicalRequests);
  const http = held.http.flatMap(({ origin, methods, path }) => {
    const near = asked.filter((it) => overlap(coversOrigin, origin, it.origin) && overlap(coversPath, path, it.path));
    const idle = methods.filter((method) => !near.some((request) => request.methods.includes(method)));
    return idle.length > 0 ? [{ origin, methods: idle, path }] : [];
  });
  const unused: Requests = { http };
  for (const key of NAMED_KEYS) {
    const wanted = requests.flatMap((request) => request[key] ?? []);
    unused[key] = held[key]
      .filter((granted) => !wanted.some(({ name }) => covers(key, granted, name, folder)))
      .map((granted) => ({ name: isFolderKey(key) ? folderText(folder, granted) : granted }));
  }
  return unused;
}

/** A sentence for each entry, or part of one, that no plugin of the pipeline in `folder` asks for. */
export function unusedGrants(
  grants: Grants,
  uses: readonly { use: string; requests: Requests }[],
  folder: string = grants.folder ?? ".",
): string[] {
  return grants.entries.flatMap((entry) => {
    const requests = uses.filter(({ use }) => sameReference(use, entry.use)).map((use) => use.requests);
    if (requests.length === 0) return [`"${entry.use}" has a grant, but no step uses it.`];
    const phrases = describeRequests(unrequested(entry, requests, folder));
    return phrases.map((phrase) => `"${entry.use}" may ${phrase}, but does not ask to.`);
  });
}

function canonicalRequests(requests: Requests): (HttpRequest & { path: string; secrets: string[] })[] {
  return (requests.http ?? []).flatMap((request) => canonicalRequest(request) ?? []);
}

function canonicalRequest(request: HttpRequest): (HttpRequest & { path: string; secrets: string[] }) | undefined {
  const origin = canonicalOrigin(request.origin);
  const methods = METHODS.filter((method) => request.methods.some((asked) => asked.toUpperCase() === method));
  if (!origin || methods.length === 0 || methods.length < new Set(request.methods).size) return undefined;
  return { ...request, origin, methods, path: canonicalPath(request.path ?? "/"), secrets: request.secrets ?? [] };
}

function covers(key: NamedKey, granted: string, name: string, folder: string): boolean {
  return isFolderKey(key) ? isWithin(granted, resolve(folder, name)) : granted === name;
}

function isFolderKey(key: NamedKey): boolean {
  return key === "read" || key === "write";
}

function overlap(contains: (outer: string, inner: string) => boolean, a: string, b: string): boolean {
  return contains(a, b) || contains(b, a);
}

/** Of requests for one thing, a required one is kept. */
function distinct<T extends Omit<NamedRequest, "name">>(requests: T[], identify: (request: T) => string): T[] {
  const kept = new Map<string, T>();
  for (const request of requests) {
    const earlier = kept.get(identify(request));
    if (!earlier || earlier.optional) kept.set(identify(request), request);
  }
  return [...kept.values()];
}
