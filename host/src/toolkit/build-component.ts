import { componentEmbed, componentNew } from "#jco/wasm-tools";
import { KINDS } from "../contract/documents.ts";
import { contractSource } from "../sandbox/component.ts";
import { usageError } from "../support/errors.ts";

/** Wraps a core module as a component that exports the module's kinds and imports only what the module does. */
export async function componentFrom(core: Uint8Array): Promise<Uint8Array> {
  const module = new WebAssembly.Module(core);
  const foreign = WebAssembly.Module.imports(module).find((entry) => !entry.module.startsWith("sluiceway:plugin/"));
  if (foreign) {
    const advice = "For logging, the time and random numbers, use the capabilities of the SDK.";
    throw usageError("compile-error", `The plugin imports "${foreign.name}", which the host does not offer. ${advice}`);
  }
  const exported = WebAssembly.Module.exports(module).map(({ name }) => name);
  const kinds = KINDS.filter((kind) => exported.some((name) => name.startsWith(`sluiceway:plugin/${kind}@`)));
  const world = `world built { ${kinds.map((kind) => `include ${kind}-plugin;`).join(" ")} }`;
  return componentNew(await componentEmbed({ binary: core, witSource: contractSource() + world, world: "built" }));
}
