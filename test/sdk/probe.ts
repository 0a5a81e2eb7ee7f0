import { decodeDocument } from "../../host/src/batch/codec.ts";
import type { Batch } from "../../host/src/index.ts";
import { columnAfter } from "../plugins/support.ts";
import { buildFixture } from "../support/plugin.ts";

export const PROBE = await buildFixture("test/sdk/fixtures/probe.as.ts");

/** What the probe plugin answers for each row. */
export async function answers(job: string, input: Batch): Promise<unknown[]> {
  return (await columnAfter(PROBE, { job }, input, "answer")).map((bytes) => decodeDocument(bytes as Uint8Array));
}
