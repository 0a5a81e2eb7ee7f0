// The AssemblyScript compiler's modules, from the folder that its thread was started with.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { workerData } from "node:worker_threads";

const url = (file: string): string => pathToFileURL(join(workerData.compiler, file)).href;

export const { Compiler }: typeof import("assemblyscript") = await import(url("dist/assemblyscript.js"));
export const asc: typeof import("assemblyscript/asc") = await import(url("dist/asc.js"));
export const { default: binaryen }: typeof import("assemblyscript/binaryen") = await import(url("lib/binaryen.js"));
