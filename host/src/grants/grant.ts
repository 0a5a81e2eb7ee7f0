import { posix } from "node:path";
import type { Place } from "../support/errors.ts";

export const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] as const;

export interface HttpRule {
  /** Canonical, as `canonicalOrigin` gives it. */
  origin: string;
  methods: string[];
  path: string;
  /** Milliseconds from the start of one request to the next. */
  interval?: number;
  secrets: string[];
  /** The name may resolve to an address that is not public. */
  private: boolean;
}

/** What a plugin may reach. Folders are absolute. */
export interface Permissions {
  http: HttpRule[];
  read: string[];
  write: string[];
  env: string[];
  reveal: string[];
  functions: string[];
}

interface ColumnRules {
  allow?: string[];
  deny: string[];
  place: Place;
}

/** One plugin's part of a grant file. */
export interface Entry extends Permissions {
  /** Its key, as written. */
  use: string;
  digest?: string;
  /** In place of a digest: every build that this key has signed under this name. */
  signer?: Signer;
  columns?: ColumnRules;
  limits: { memory?: number; callTime?: number; fuel?: number };
  /** Bytes that a step may write to files and spill from indexes. */
  disk?: number;
  place: Place;
}

export interface Grants {
  file?: string;
  /** Where relative folders start. */
  folder?: string;
  entries: readonly Entry[];
}

export interface Signer {
  /** `ed25519:` and the public key in hex. */
  publisher: string;
  /** The plugin's name, which is part of what is signed. */
  name: string;
}

export interface PluginIdentity {
  use: string;
  digest: string;
  /** Set once its signature has been verified. */
  signer?: Signer;
  bundled: boolean;
}

/** What is in force for the very bytes that were loaded. */
export interface Grant extends PluginIdentity, Permissions, Pick<Entry, "columns" | "limits" | "disk"> {
  file?: string;
  folder?: string;
  /** The grant file has an entry under this reference. */
  listed: boolean;
  /** The entry under this reference, when it is not for these bytes and so allows nothing. */
  stale?: Entry;
}

export const NO_GRANTS: Grants = { entries: [] };

/** `./a/../p.wasm` and `p.wasm` are one reference, and neither is the bundled name `p`. */
export function sameReference(a: string, b: string): boolean {
  const canonical = (use: string): string => (/\/|\.wasm$/.test(use) ? `path:${posix.normalize(use)}` : use);
  return canonical(a) === canonical(b);
}

export function grantFor(grants: Grants, plugin: PluginIdentity): Grant {
  const { use, digest, signer, bundled } = plugin;
  const entry = grants.entries.find((candidate) => sameReference(candidate.use, use));
  const { file, folder } = grants;
  // Column rules only take away, so they hold whatever the digest.
  const base = { use, digest, signer, bundled, file, folder, listed: entry !== undefined, columns: entry?.columns };
  if (!entry || !isFor(entry, plugin)) {
    return { ...base, http: [], read: [], write: [], env: [], reveal: [], functions: [], limits: {}, stale: entry };
  }
  const { http, read, write, env, reveal, functions, limits, disk } = entry;
  return { ...base, http, read, write, env, reveal, functions, limits, disk };
}

function isFor(entry: Entry, { digest, signer, bundled }: PluginIdentity): boolean {
  if (entry.signer) return entry.signer.publisher === signer?.publisher && entry.signer.name === signer.name;
  return entry.digest === undefined ? bundled : entry.digest === "any" || entry.digest === digest;
}

/** GET and HEAD change nothing at the other end. */
export function isSafeMethod(method: string): boolean {
  return method === "GET" || method === "HEAD";
}

/** Whether doing a plugin's work a second time could change anything outside the run. */
export function hasSideEffects(grant: Grant): boolean {
  return grant.write.length > 0 || grant.http.some((rule) => !rule.methods.every(isSafeMethod));
}
