import { readCall, writeResult } from "../../batch/codec/call.ts";
import { columnFromValues, columnToValues } from "../../batch/values.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import { callEmbedder } from "./embedder.ts";
import type { HostFunction } from "./host-functions.ts";
import type { BrokerSetup } from "./options.ts";
import type { Principal } from "./principal.ts";

/** As many as the largest batch has. */
const MOST_ROWS = 1 << 20;

/** Checks a plugin's arguments, calls the function, and checks its results. The grant has been checked. */
export function callHostFunction(
  setup: BrokerSetup,
  { step, grant, signal }: Principal,
  { name, arguments: types, returns }: FunctionSignature,
  batch: Uint8Array,
): Promise<Uint8Array> {
  const hostFunction = setup.functions?.[name] as HostFunction;
  const columns = readCall(batch, types, 0, MOST_ROWS).map((column) => columnToValues(column));
  const rows = columns[0].length;
  const caller = { tenant: setup.tenant, plugin: grant.use, digest: grant.digest, step };
  const task = { ...caller, code: "host-function-failed", subject: `the host function "${name}"` };
  return callEmbedder(setup, { ...task, timeout: hostFunction.timeout, signal }, async (signal) => {
    const results = rows === 0 ? [] : await hostFunction.call(columns, { ...caller, signal });
    if (typeof results !== "object" || results?.length !== rows)
      throw new Error(`it must give a list of ${rows} results, one for each row.`);
    return writeResult(columnFromValues(returns, results));
  });
}
