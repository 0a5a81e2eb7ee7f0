import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createPlugin } from "@extism/extism";
import asc from "assemblyscript/asc";
import { packagePath } from "../../host/src/support/paths.ts";

/** The masking plugin under Extism. Only in a worker can a call of it be stopped. */
export async function openExtism(folder: string, mode: "main thread" | "worker") {
  const file = join(folder, "extism-mask.wasm");
  const flags = ["-O3", "--runtime", "stub", "--initialMemory", "256", "--use", "abort=", "--outFile", file];
  const { error, stderr } = await asc.main([packagePath("bench/peers/extism-mask.as.ts"), ...flags]);
  if (error) throw new Error(stderr.toString());
  const plugin = await createPlugin(
    { wasm: [{ data: new Uint8Array(readFileSync(file)) }] },
    { runInWorker: mode === "worker", sharedArrayBufferSize: 2 ** 22 },
  );

  async function call(name: string, input: string | Uint8Array) {
    const output = await plugin.call(name, input);
    if (!output) throw new Error("The Extism plugin gave no output.");
    await plugin.reset();
    return output;
  }

  return {
    async maskColumn(packed: Uint8Array): Promise<Uint8Array> {
      return (await call("column", packed)).bytes();
    },
    async maskRows<Row>(rows: Row[]): Promise<Row[]> {
      const json = JSON.stringify(rows);
      return (await call("json", json.padEnd(inWords(json.length)))).json();
    },
    close: () => plugin.close(),
  };
}

/** ASCII values in the layout that the plugin's `column` takes. */
export function packColumn(values: string[]): Uint8Array {
  const text = values.join("");
  const start = (values.length + 2) * 4;
  const packed = new Uint8Array(inWords(start + text.length));
  const head = new Uint32Array(packed.buffer, 0, values.length + 2);
  head[0] = values.length;
  for (let row = 0; row < values.length; row++) head[row + 2] = head[row + 1] + values[row].length;
  Buffer.from(packed.buffer).write(text, start, "latin1");
  return packed;
}

export function unpackColumn(packed: Uint8Array): string[] {
  const head = new Uint32Array(packed.buffer, packed.byteOffset, packed.length / 4);
  const text = Buffer.from(packed.buffer, packed.byteOffset, packed.length).toString("latin1", (head[0] + 2) * 4);
  const values: string[] = new Array(head[0]);
  for (let row = 0; row < values.length; row++) values[row] = text.slice(head[row + 1], head[row + 2]);
  return values;
}

function inWords(bytes: number): number {
  return Math.ceil(bytes / 8) * 8;
}
