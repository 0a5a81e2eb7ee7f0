import { Mistake } from "../mistake.ts";
import { arithmetic, asNumeric } from "../typing/arithmetic.ts";
import { classOf, coerce } from "../typing/convert.ts";
import { apply, constant, decimal, FLOAT, INT, integer, isExact, type Node, NUMBER } from "../typing/node.ts";
import { type Bind, type Definition, kernel } from "./define.ts";

function ofFloat(usage: string, help: string, call: string, result: string, aliases?: string[]): Definition {
  const name = usage.slice(0, usage.indexOf("("));
  const takes = usage.includes(",") ? "float64, float64" : "float64";
  return { usage, aliases, help, example: [call, result], bind: kernel(name, `${takes} -> float64`) };
}

export const MATH: Definition[] = [
  {
    usage: "abs(number)",
    help: "Without its sign.",
    example: ["abs(-2.50)", "2.50"],
    bind: ([given]) => {
      const value = asNumeric(given);
      return apply(`abs:${classOf(value.type)}`, value.type, value);
    },
  },
  {
    usage: "sign(number)",
    help: "-1, 0 or 1.",
    example: ["sign(-2.5)", "-1"],
    bind: ([given]) => {
      const value = asNumeric(given);
      return apply(`sign:${classOf(value.type)}`, INT, value);
    },
  },
  {
    usage: "round(number[, digits])",
    help: "To this many digits after the point, or before it if negative. Halves go away from zero.",
    example: ["round(2.345, 2)", "2.35"],
    bind: rounding("round"),
  },
  {
    usage: "trunc(number[, digits])",
    help: "As `round`, but towards zero.",
    example: ["trunc(-2.7)", "-2"],
    bind: rounding("trunc"),
  },
  { usage: "floor(number)", help: "Rounded down.", example: ["floor(-2.1)", "-3"], bind: rounding("floor") },
  {
    usage: "ceil(number)",
    aliases: ["ceiling"],
    help: "Rounded up.",
    example: ["ceil(2.1)", "3"],
    bind: rounding("ceil"),
  },
  {
    usage: "mod(number, divisor)",
    help: "The remainder, with the sign of `number`. Also written `%`.",
    example: ["mod(-7, 3)", "-1"],
    bind: ([a, b]) => arithmetic("%", a, b),
  },
  ofFloat("pow(base, exponent)", "The power. Also written `^` or `**`.", "pow(2, 10)", "1024", ["power"]),
  ofFloat("sqrt(number)", "The square root.", "sqrt(2.25)", "1.5"),
  ofFloat("cbrt(number)", "The cube root.", "cbrt(8)", "2"),
  ofFloat("exp(number)", "e to this power.", "exp(0)", "1"),
  ofFloat("ln(number)", "The natural logarithm.", "ln(1)", "0"),
  ofFloat("log10(number)", "The logarithm to base 10.", "log10(1000)", "3", ["log"]),
  ofFloat("log2(number)", "The logarithm to base 2.", "log2(8)", "3"),
  ofFloat("sin(radians)", "The sine.", "sin(0)", "0"),
  ofFloat("cos(radians)", "The cosine.", "cos(0)", "1"),
  ofFloat("tan(radians)", "The tangent.", "tan(0)", "0"),
  ofFloat("asin(number)", "The angle with this sine.", "asin(0)", "0"),
  ofFloat("acos(number)", "The angle with this cosine.", "acos(1)", "0"),
  ofFloat("atan(number)", "The angle with this tangent.", "atan(0)", "0"),
  ofFloat("atan2(y, x)", "The angle of a point.", "atan2(0, 1)", "0"),
  ofFloat("radians(degrees)", "An angle in radians.", "radians(180)", "3.141592653589793"),
  ofFloat("degrees(radians)", "An angle in degrees.", "degrees(pi())", "180"),
  { usage: "pi()", help: "π.", example: ["pi()", "3.141592653589793"], bind: () => constant(FLOAT, Math.PI) },
  {
    usage: "isnan(number)",
    help: "Whether a float is NaN.",
    example: ["isnan('NaN'::double)", "true"],
    bind: kernel("isnan", "float64 -> bool"),
  },
  {
    usage: "isfinite(number)",
    help: "Whether a float is neither NaN nor infinite.",
    example: ["isfinite(1e0)", "true"],
    bind: kernel("isfinite", "float64 -> bool"),
  },
];

function rounding(op: string): Bind {
  return ([given, places = integer(0)]) => {
    const value = asNumeric(given);
    const digits = coerce(places, INT);
    const { type } = value;
    if (!isExact(type)) return apply(`${op}:${classOf(type)}`, type, value, digits);
    const rounded = apply(`${op}:exact`, NUMBER, value, digits);
    if (digits.op !== "constant") {
      if (type.kind === "number") return rounded;
      throw new Mistake("the digits of a decimal must be known before the run.", places.at);
    }
    const scale = Math.max(0, Math.min(Number(digits.value), type.kind === "decimal" ? type.scale : 38));
    return fixed(rounded, scale, type.kind === "decimal");
  };
}

/** Rounding never adds digits, so a number from text may still have fewer than the type. */
function fixed(value: Node, scale: number, hasScale: boolean): Node {
  const type = decimal(scale);
  return hasScale ? { ...value, type } : apply("decimal:exact", type, value, integer(38), integer(scale));
}
