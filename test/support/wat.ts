// Tiny transform plugins in the WebAssembly text format, for behaviour that no SDK would allow.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { componentEmbed, componentNew, parse } from "@bytecodealliance/jco-transpile/wasm-tools";
import { afterAll } from "vitest";
import { encodeDocument } from "../../host/src/batch/codec.ts";
import { contractSource } from "../../host/src/sandbox/component.ts";

export interface WatPlugin {
  /** The body of `process`, which has `$input`, `$batch` and `$length`. By default it returns the batch it got. */
  process?: string;
  describe?: string;
  /** Makes it a parser too, with this layout and this body of `parse`, which has `$batch` and `$length`. */
  parser?: { layout: object; parse: string };
  imports?: string;
  /** Further fields of the module. */
  fields?: string;
  memory?: string;
  manifest?: object;
  shape?: object;
  /** Further imports for the world, and the WIT packages that define them. */
  world?: string;
  packages?: string;
}

const CONTRACT = (name: string) => `sluiceway:plugin/${name}@0.1.0`;

/** An import of a host function, as `$NAME`. */
export const hostFunction = (from: string, name: string, signature: string) =>
  `(import "${CONTRACT(from)}" "${name}" (func $${name} ${signature}))`;

export const watData = (address: number, bytes: Uint8Array | string) =>
  `(data (i32.const ${address}) "${Buffer.from(bytes).toString("hex").replace(/../g, "\\$&")}")`;

export const ECHO = "(call $ok (local.get $batch) (local.get $length))";

/** Addresses from 32768 to 65535 are the test's own. Arguments are put from 65536 on. */
export async function watPlugin(plugin: WatPlugin = {}): Promise<Uint8Array> {
  const described = {
    name: "fixture",
    version: "1.0.0",
    description: "A fixture.",
    kinds: { transform: {}, parser: plugin.parser && {} },
  };
  const manifest = encodeDocument(plugin.manifest ?? described);
  const shape = encodeDocument(plugin.shape ?? { mode: "stateless", outputs: { out: { input: "in" } } });
  const exported = (from: string, name: string, params: string, body: string) =>
    `(func $${from}-${name} (export "${CONTRACT(from)}#${name}") ${params} (result i32) ${body})`;
  const nothing = "(call $ok (i32.const 0) (i32.const 0))";
  const layout = encodeDocument(plugin.parser?.layout);
  const parser = [
    watData(8192, layout),
    exported(
      "parser",
      "probe",
      "(param i32 i32 i32 i32 i32 i32 i32)",
      `(call $ok (i32.const 8192) (i32.const ${layout.length}))`,
    ),
    exported("parser", "parse", "(param $batch i32) (param $length i32) (param i32)", plugin.parser?.parse ?? ""),
    ...Object.entries({ begin: 6, boundary: 2, survey: 3, settle: 2, next: 0 }).map(([name, count]) =>
      exported("parser", name, "(param i32)".repeat(count), nothing),
    ),
  ];
  const source = `(module
    ${plugin.imports ?? ""}
    (memory (export "memory") ${plugin.memory ?? 40})
    ${watData(1024, manifest)} ${watData(16384, shape)}
    (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 65536))
    (func $ok (param $start i32) (param $length i32) (result i32)
      (i32.store (i32.const 16) (i32.const 0))
      (i32.store (i32.const 20) (local.get $start))
      (i32.store (i32.const 24) (local.get $length))
      (i32.const 16))
    ${exported("lifecycle", "describe", "", plugin.describe ?? `(i32.add (i32.const 4) (call $ok (i32.const 1024) (i32.const ${manifest.length})))`)}
    ${exported("lifecycle", "configure", "(param i32 i32)", `(call $ok (i32.const 16384) (i32.const ${shape.length}))`)}
    ${exported("lifecycle", "change", "(param i32 i32 i32 i32 i32 i32 i32)", nothing)}
    ${["open", "flush", "snapshot"].map((name) => exported("lifecycle", name, "", nothing)).join("\n")}
    ${exported("lifecycle", "gather", "(param i32 i32 i32)", nothing)}
    ${exported("lifecycle", "gathered", "(param i32 i64)", nothing)}
    ${exported("lifecycle", "restore", "(param i32 i32)", nothing)}
    (func (export "${CONTRACT("lifecycle")}#close"))
    ${exported("transform", "process", "(param $input i32) (param $batch i32) (param $length i32)", plugin.process ?? ECHO)}
    ${["drain", "finish"].map((name) => exported("transform", name, "", nothing)).join("\n")}
    ${exported("transform", "merge", "(param i32 i32)", nothing)}
    ${plugin.parser ? parser.join("\n") : ""}
    ${plugin.fields ?? ""})`;
  const binary = await parse(source);
  const world = `include transform-plugin; ${plugin.parser ? "export parser;" : ""} ${plugin.world ?? ""}`;
  const witSource = `${contractSource()} world fixture { ${world} } ${plugin.packages ?? ""}`;
  return componentNew(await componentEmbed({ binary, witSource, world: "fixture" }));
}

/** One plugin with several behaviours, which saves transpiling each: the body at index `$input` runs. */
export function byInput(bodies: string[], selector = "(local.get $input)"): string {
  const cases = bodies.map((body, index) => `(if (i32.eq ${selector} (i32.const ${index})) (then (return ${body})))`);
  return `${cases.join("\n")} unreachable`;
}

/** A folder for this test file, which also serves as its transpile cache. Returns a function that saves a file there. */
export function pluginFolder() {
  const folder = mkdtempSync(join(tmpdir(), "sluiceway-wasm-"));
  process.env.SLUICEWAY_CACHE = join(folder, "cache");
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const save = (name: string, content: Uint8Array | string) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  return { folder, save };
}
