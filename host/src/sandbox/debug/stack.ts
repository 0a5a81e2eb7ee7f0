// Turns the engine's stack trace into the author's function names, files and lines.

import { type CoreModule, codeOffset, customSection } from "../wasm/module.ts";
import { demangle } from "./demangle.ts";
import { findLine } from "./dwarf.ts";
import { findSource } from "./source-map.ts";

const MOST_FRAMES = 12;
const LONGEST_LINE = 300;
const FRAME = /^ +at (?:(.{1,2000}) \()?wasm:\/\/wasm\/\S*:wasm-function\[(\d+)\]:0x([0-9a-f]+)\)?$/gm;
/** Frames that lie between an author's mistake and the trap. */
const PLUMBING = /^(wit-component[:-]|_*rust_|__rustc::|<?(core|std)::(panic|sys|rt|process)|abort$)|@override$/;

export interface RunningModule {
  source: CoreModule;
  /** The module as its author built it. */
  original(): CoreModule;
  /** Where an offset of the running code is in the original's code section. Undefined in what the host added. */
  address(offset: number): number | undefined;
}

/** The guest's frames in an error, innermost first, or undefined if it did not pass through the guest. */
export function guestStack(error: unknown, modules: RunningModule[]): string | undefined {
  const frames = [...(error instanceof Error ? (error.stack ?? "") : "").matchAll(FRAME)];
  if (frames.length === 0) return undefined;
  // The others are the toolchain's small adapters.
  const main = modules.reduce((a, b) => (b.source.bytes.length > a.source.bytes.length ? b : a));
  return frames
    .map(([, name, index, offset]) => ({
      name: demangle(name ?? `function ${index}`),
      offset: Number.parseInt(offset, 16),
    }))
    .filter(({ name, offset }) => !PLUMBING.test(name) && main.address(offset) !== undefined)
    .slice(0, MOST_FRAMES)
    .map(({ name, offset }) => {
      const place = locate(main, offset);
      return `  at ${name.slice(0, LONGEST_LINE)}${place ? ` (${place.slice(-LONGEST_LINE)})` : ""}`;
    })
    .join("\n");
}

/** The tables are the plugin's own, so a broken one only costs the line numbers. */
function locate(running: RunningModule, offset: number): string | undefined {
  try {
    const [module, address = 0] = [running.original(), running.address(offset)];
    const lines = customSection(module, ".debug_line");
    return lines ? findLine(lines, address) : findSource(module, address + codeOffset(module.sections));
  } catch {
    return undefined;
  }
}
