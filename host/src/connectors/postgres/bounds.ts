// The server rounds or cuts short, without a word, much that exceeds a column's length or precision.
import { asBuffer, isValid, offsetsOf, valuesOf } from "../../batch/layout.ts";
import type { Column } from "../../batch/types.ts";

/** At most one of these is set. */
export interface Bounds {
  characters?: number;
  bytes?: number;
  smallint?: boolean;
  /** Digits of a fraction of a second. */
  fraction?: number;
  /** Digits after the point of a number. A negative scale rounds to tens, hundreds and so on. */
  scale?: number;
}

export type Refuse = (row: number, reason: string) => void;

export function checkBounds(
  text: Column,
  { characters, bytes, smallint, fraction, scale }: Bounds,
  refuse: Refuse,
): void {
  const check = (safeLength: number, exceeds: (value: string) => boolean, reason: string): void => {
    const [values, offsets] = [asBuffer(valuesOf(text)), offsetsOf(text)];
    for (let row = 0; row < text.length; row++) {
      const [start, end] = [offsets[row], offsets[row + 1]];
      if (end - start > safeLength && isValid(text.validity, row) && exceeds(values.toString("utf8", start, end)))
        refuse(row, reason);
    }
  };
  if (characters !== undefined)
    check(
      characters,
      (value) => [...value].length > characters,
      `is longer than the column's ${characters} characters.`,
    );
  if (bytes !== undefined) check(bytes, () => true, `is longer than the column's ${bytes} bytes.`);
  if (smallint) check(4, (value) => Number(value) < -32_768 || Number(value) > 32_767, "is too large for smallint.");
  if (fraction !== undefined && valuesOf(text).includes(0x2e)) {
    const finer = new RegExp(`\\.\\d{${fraction}}0*[1-9]`);
    check(0, (value) => finer.test(value), `would be rounded: the column keeps ${fraction} digits of a second.`);
  }
  if (scale !== undefined)
    check(0, (value) => scaleOf(value) > scale, `would be rounded: the column's scale is ${scale}.`);
}

/** The least scale that holds a number. */
function scaleOf(value: string): number {
  const [, whole = "", fraction = "", exponent = 0] = /(\d[\d,]*)?(?:\.(\d*))?(?:e([+-]?\d+))?\D*$/i.exec(value) ?? [];
  const digits = whole.replaceAll(",", "") + fraction;
  const zeros = digits.length - digits.replace(/0+$/, "").length;
  return zeros === digits.length ? Number.NEGATIVE_INFINITY : fraction.length - zeros - Number(exponent);
}
