// The core Wasm side of a sandboxed program: its capped code, and the memories and tables of one instance.
import { isMainThread } from "node:worker_threads";
import type { SluicewayError } from "../support/errors.ts";
import type { Owner } from "./deadline.ts";
import { hasSources, withDebuggerMap } from "./debug/source-map.ts";
import { guestStack, type RunningModule } from "./debug/stack.ts";
import { explainFault } from "./faults.ts";
import type { Meter } from "./fuel.ts";
import { Relocation } from "./wasm/metered.ts";
import {
  type CoreModule,
  capModule,
  codeOffset,
  MOST_TABLE_ENTRIES,
  readModule,
  sparePages,
  watchName,
} from "./wasm/module.ts";
import { PAGE_BYTES, readSections } from "./wasm/reader.ts";

const LAST_WORDS = 16_384;

// A panic passes through more than the default ten frames before it traps.
if (!isMainThread) Error.stackTraceLimit = 40;

/** Core modules, compiled so that their memories together cannot pass the limit. */
export class CappedCode {
  readonly memoryLimit: number;
  /** Pages that each memory may grow by. */
  readonly spare: number;
  readonly modules = new Map<string, RunningModule & { compiled: WebAssembly.Module }>();

  /** With `originalOf`, the files are metered, and it reads what each was made from. */
  constructor(files: Map<string, Uint8Array>, memoryLimit: number, originalOf?: (name: string) => Uint8Array) {
    const sources = new Map([...files].map(([name, bytes]) => [name, readModule(bytes)]));
    this.memoryLimit = memoryLimit;
    this.spare = sparePages([...sources.values()], memoryLimit);
    for (const [name, source] of this.fits ? sources : []) {
      const capped = capModule(source, this.spare);
      const start = codeOffset(readSections(capped));
      const original = once((): CoreModule => (originalOf ? readModule(originalOf(name)) : source));
      const relocation = once(() => Relocation.of(source));
      const address = (offset: number): number | undefined =>
        originalOf ? relocation().toOriginal(offset - start) : offset - start;
      const moved = (offset: number): number => {
        const within = offset - codeOffset(original().sections);
        return start + ((originalOf && relocation().toMetered(within)) ?? within);
      };
      const compiled = new WebAssembly.Module(hasSources(source) ? withDebuggerMap(capped, source, moved) : capped);
      this.modules.set(name, { source, original, address, compiled });
    }
  }

  compiled(name: string): WebAssembly.Module {
    const module = this.modules.get(name);
    if (!module) throw new Error(`there is no core module ${name}`);
    return module.compiled;
  }

  get fits(): boolean {
    return this.spare >= 0;
  }
}

function once<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}

export class CoreInstance {
  readonly owner: Owner;
  readonly meter: Meter | undefined;
  /** What the guest has passed to `log.abort` or written to its standard error. */
  lastWords: string | undefined;
  private readonly code: CappedCode;
  private watchedMemories: { memory: WebAssembly.Memory; initial: number }[] = [];
  private watchedTables: WebAssembly.Table[] = [];

  constructor(code: CappedCode, owner: Owner, meter?: Meter) {
    this.code = code;
    this.meter = meter;
    this.owner = owner;
  }

  instantiate(name: string, imports?: object): WebAssembly.Instance {
    const instance = new WebAssembly.Instance(this.code.compiled(name), imports);
    this.watch(name, instance.exports);
    this.meter?.attach(instance.exports);
    return instance;
  }

  /** Notes the memories and tables of an instance of the module `name`. */
  watch(name: string, exports: Record<string, unknown>): void {
    const { memories = [], tables = [] } = this.code.modules.get(name)?.source ?? {};
    for (const [index, { initial }] of memories.entries()) {
      const memory = exports[watchName("memory", index)];
      if (memory instanceof WebAssembly.Memory) this.watchedMemories.push({ memory, initial });
    }
    for (const index of tables.keys()) {
      const table = exports[watchName("table", index)];
      if (table instanceof WebAssembly.Table) this.watchedTables.push(table);
    }
  }

  memories(): Uint8Array[] {
    return this.watchedMemories.map(({ memory }) => new Uint8Array(memory.buffer));
  }

  /** Keeps the end of what the guest has written to its standard error. */
  noteOutput(text: string): void {
    this.lastWords = ((this.lastWords ?? "") + text).slice(-LAST_WORDS);
  }

  /** Explains what was thrown, and lets go of the guest's memory. */
  fail(error: unknown): SluicewayError {
    const { owner, lastWords, code } = this;
    const memoryCrowded = this.watchedMemories.some(
      ({ memory, initial }) => memory.buffer.byteLength / PAGE_BYTES - initial > code.spare / 2,
    );
    const tableCrowded = this.watchedTables.some((table) => table.length > MOST_TABLE_ENTRIES / 2);
    this.watchedMemories = [];
    this.watchedTables = [];
    const stack = guestStack(error, [...code.modules.values()]);
    return explainFault(error, {
      owner,
      memoryLimit: code.memoryLimit,
      lastWords,
      memoryCrowded,
      tableCrowded,
      stack,
    });
  }
}
