import type { Manifest } from "../contract/documents.ts";
import { VERSION } from "../support/version.ts";

/** Host steps describe themselves as plugins do, so that one form and one reference serve both. */
export function hostManifest(name: string, description: string, category: string, kinds: Manifest["kinds"]): Manifest {
  return { name, version: VERSION, description, category: [category], kinds };
}
