import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Grant } from "../../grants/grant.ts";
import { runError } from "../../support/errors.ts";
import { fileProblem } from "../../support/files.ts";
import { replaceFileSync } from "../../support/replace-file.ts";
import type { Secrets } from "../broker/secrets.ts";

const VERSION = 1;
const MOST_BYTES = 64 * 2 ** 20;
/** About what the host spends on an entry, besides its key and value. */
const ENTRY_BYTES = 128;

/** Bytes are held as Latin-1 text, which is far lighter than a typed array each. `expires` is 0 for never. */
type Stored = [key: string, value: string, expires: number];

/** One plugin's cached entries. When full, it drops those used longest ago. */
export class CacheStore {
  /** In order of use. */
  private readonly entries = new Map<string, Stored>();
  private readonly revealed: Secrets;
  private readonly now: () => number;
  private readonly file: string | undefined;
  private bytes = 0;

  constructor(grant: Grant, revealed: Secrets, stateFolder: string | undefined, now: () => number) {
    this.revealed = revealed;
    this.now = now;
    this.file = stateFolder && join(stateFolder, "caches", `${fileName(grant)}.json`);
    for (const entry of this.file ? load(this.file) : []) this.keep(entry);
  }

  get(key: string): Uint8Array | undefined {
    const entry = this.entries.get(key);
    if (!entry) return undefined;
    this.delete(key);
    return this.keep(entry) ? Buffer.from(entry[1], "latin1") : undefined;
  }

  set(key: string, value: Uint8Array, lifetime: number): void {
    this.delete(key);
    const text = Buffer.from(value.buffer, value.byteOffset, value.length).toString("latin1");
    this.keep([key, text, lifetime && this.now() + lifetime]);
    if (this.bytes <= MOST_BYTES) return;
    // Dropping many at once spares a walk past the Map's deleted slots for each.
    for (const oldest of this.entries.keys()) {
      if (this.bytes <= 0.9 * MOST_BYTES) break;
      this.delete(oldest);
    }
  }

  delete(key: string): void {
    const entry = this.entries.get(key);
    if (entry) this.bytes -= sizeOf(entry);
    this.entries.delete(key);
  }

  deleteAll(prefix: string): void {
    for (const key of this.entries.keys()) if (key.startsWith(prefix)) this.delete(key);
  }

  save(): void {
    if (!this.file) return;
    const hasSecret = ([key, value]: Stored): boolean => this.revealed.foundIn(Buffer.from(key + value, "latin1"));
    const entries = [...this.entries.values()].filter((entry) => !hasSecret(entry));
    try {
      mkdirSync(dirname(this.file), { recursive: true });
      replaceFileSync(this.file, JSON.stringify({ version: VERSION, entries }), { mode: 0o600, soleWriter: true });
    } catch (error) {
      throw runError(...fileProblem(error, "save a plugin's cache"), { file: this.file });
    }
  }

  /** Adds an entry as the newest, unless it has expired. */
  private keep(entry: Stored): boolean {
    if (entry[2] !== 0 && entry[2] <= this.now()) return false;
    this.entries.set(entry[0], entry);
    this.bytes += sizeOf(entry);
    return true;
  }
}

function sizeOf([key, value]: Stored): number {
  return ENTRY_BYTES + key.length + value.length;
}

/** Other bytes, or another grant, start empty: the entries may hold what the plugin is no longer to see. */
function fileName({ use, digest, columns, http, read, write, env, reveal }: Grant): string {
  const identity = JSON.stringify([use, digest, columns?.allow, columns?.deny, http, read, write, env, reveal]);
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(identity).digest("hex");
}

/** Any entry may be dropped, so a file that is missing, damaged or of another version is an empty cache. */
function load(file: string): Stored[] {
  try {
    const { version, entries } = JSON.parse(readFileSync(file, "utf8"));
    const isSound = (entry: unknown[]): boolean => entry.map((part) => typeof part).join() === "string,string,number";
    return version === VERSION && entries.every(isSound) ? entries : [];
  } catch {
    return [];
  }
}
