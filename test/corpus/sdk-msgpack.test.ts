import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { answers } from "../sdk/probe.ts";

type Case = { msgpack: string[] } & Record<string, unknown>;

const path = join(process.env.SLUICEWAY_DATA ?? "", "msgpack/msgpack-test-suite.json");
const groups = Object.entries<Case[]>(JSON.parse(readFileSync(path, "utf8")));
const isExtension = ([name]: [string, Case[]]) => /timestamp|ext/.test(name);
const bytesOf = (hex: string) => Uint8Array.from(Buffer.from(hex.replaceAll("-", ""), "hex"));

/** The plugin decodes each encoding and encodes the value again, for the host to read. */
const decoded = (encodings: string[]) => answers("msgpack", Batch.fromColumns({ a: encodings.map(bytesOf) }));

function comparable(value: unknown, { bignum, binary }: Case) {
  if (binary !== undefined) return Buffer.from(value as Uint8Array).toString("hex");
  return bignum === undefined ? value : BigInt(value as number);
}

test.each(groups.filter((group) => !isExtension(group)))("the AssemblyScript SDK decodes %s", async (_, cases) => {
  for (const each of cases) {
    const { msgpack, binary, bignum, ...plain } = each;
    const expected = typeof binary === "string" ? bytesOf(binary) : (bignum ?? Object.values(plain)[0]);
    const values = await decoded(msgpack);
    expect(values.map((value) => comparable(value, each))).toEqual(msgpack.map(() => comparable(expected, each)));
  }
});

test.each(groups.filter(isExtension))("the AssemblyScript SDK refuses %s", async (_, cases) => {
  for (const encoding of cases.flatMap(({ msgpack }) => msgpack)) {
    await expect(decoded([encoding])).rejects.toThrow(/is not accepted here/);
  }
});
