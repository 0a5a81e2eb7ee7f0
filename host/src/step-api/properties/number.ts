// Exact numbers as people type them in a pipeline. They never pass through a float.

const NUMBER = /^([+-]?)(\d{0,400})(?:\.(\d{0,400}))?(?:e([+-]?\d{1,3}))?$/i;

/** `text` in plain notation, such as `1500` for `+1.5e3`, or undefined when it is no number. */
export function plainNumber(text: string): string | undefined {
  const [, sign, whole, fraction = "", exponent = "0"] = NUMBER.exec(text.trim()) ?? [];
  if (!whole && !fraction) return undefined;
  const point = whole.length + Number(exponent);
  const digits = "0".repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, "0");
  const before = digits.slice(0, Math.max(0, point)).replace(/^0+/, "") || "0";
  const after = digits.slice(Math.max(0, point));
  return `${sign === "-" && /[1-9]/.test(digits) ? "-" : ""}${before}${after ? `.${after}` : ""}`;
}

/** Orders two results of `plainNumber`: -1, 0 or 1. */
export function compareNumbers(a: string, b: string): number {
  const places = Math.max(a.length, b.length);
  const scaled = (text: string) => {
    const [whole, fraction = ""] = text.split(".");
    return BigInt(whole + fraction.padEnd(places, "0"));
  };
  return Math.sign(Number(scaled(a) - scaled(b)));
}
