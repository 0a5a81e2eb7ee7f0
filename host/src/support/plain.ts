import { printable } from "./errors.ts";

/** True for what YAML calls a mapping and JSON an object. */
export function isMapping(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** True for what can stand as text. */
export function isScalar(value: unknown): value is string | number | bigint | boolean {
  return ["string", "number", "bigint", "boolean"].includes(typeof value);
}

/** One line of JSON that is safe on a terminal. Integers that a float cannot hold become text. */
export function toJson(value: unknown): string {
  return printable(
    JSON.stringify(value, (_, each) => {
      if (typeof each === "bigint") return String(each);
      return each instanceof Uint8Array ? Buffer.from(each).toString("base64") : each;
    }),
  );
}
