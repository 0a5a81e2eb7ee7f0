import type { Manifest, Requests } from "../contract/documents.ts";
import type { Signer } from "../grants/index.ts";

/** What `host.load` gives. Its text is the author's, so escape it before you show it. */
export interface Plugin {
  readonly manifest: Manifest;
  /** What its manifest asks for. A step's properties can add to that. */
  readonly requests: Requests;
  /** The same in words, each to follow "It asks to". */
  readonly asks: string[];
  readonly digest: string;
  /** Who has signed it. The signature has been verified. */
  readonly signer?: Signer;
}

/** Kept so that a plugin outlasts its place in the transpile cache, and apart so that no parsed JSON passes for one. */
export const PLUGIN_BYTES = new WeakMap<object, Uint8Array>();
