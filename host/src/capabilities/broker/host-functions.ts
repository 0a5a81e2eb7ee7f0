// The embedder's own functions, which plugins and expressions call under a grant.
import { parseType } from "../../batch/schema.ts";
import type { Type } from "../../batch/types.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";

const NAME = /^[a-z]\w{0,63}$/i;
const LONGEST_TIMEOUT = 86_400_000;

/** The host says all of this, so a plugin can forge none of it. */
export interface Caller {
  tenant?: string;
  /** The plugin's `use`. */
  plugin: string;
  digest: string;
  step: string;
  /** Aborts once nothing waits for the result. */
  signal: AbortSignal;
}

export interface HostFunction {
  description?: string;
  /** Types, such as `text` or `decimal(10,2)`. */
  arguments: readonly (Type | string)[];
  returns: Type | string;
  /** Milliseconds that a call may take. By default 30,000. */
  timeout?: number;
  /** Gets the values of each argument for many rows, and gives a result for each row. Any value can be null. */
  call(columns: unknown[][], caller: Caller): ArrayLike<unknown> | Promise<ArrayLike<unknown>>;
}

export type HostFunctions = Readonly<Record<string, HostFunction>>;

/** Throws if one of them is not well formed. */
export function signaturesOf(functions: HostFunctions): FunctionSignature[] {
  const names = Object.keys(functions).map((name) => name.toLowerCase());
  return Object.entries(functions).map(([name, given], index) => {
    const refusal = (message: string): SluicewayError =>
      usageError("bad-option", `the host function "${name}" ${message}`);
    if (!NAME.test(name)) throw refusal("needs a name of up to 64 letters, digits and _, with a letter first.");
    if (names.indexOf(name.toLowerCase()) < index) throw refusal("differs from another only in letter case.");
    if (
      typeof given?.call !== "function" ||
      !Array.isArray(given.arguments) ||
      !given.arguments.length ||
      !given.returns
    )
      throw refusal("needs `arguments` (one type or more), `returns` and `call`.");
    const { description, timeout = 1 } = given;
    if (!(timeout > 0 && timeout <= LONGEST_TIMEOUT)) throw refusal("needs a `timeout` from 1 ms to a day.");
    const read = (type: Type | string): Type => {
      try {
        return typeof type === "string" ? parseType(type) : type;
      } catch (error) {
        throw error instanceof SluicewayError ? refusal(`has a bad type: ${error.message}`) : error;
      }
    };
    const types = { arguments: given.arguments.map(read), returns: read(given.returns) };
    if (JSON.stringify(types).includes('"kind":"file"')) throw refusal("cannot take or give files.");
    return { name, ...(description && { description }), ...types };
  });
}
