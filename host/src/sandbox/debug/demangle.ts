const ESCAPES: Record<string, string> = { SP: "@", BP: "*", RF: "&", LT: "<", GT: ">", LP: "(", RP: ")", C: "," };
const BASE_62 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** A function's name as its author would write it. The engine puts the module's name and a dot in front. */
export function demangle(name: string): string {
  const bare = name.replace(/^[\w-]+\.wasm\./, "");
  const path = bare.startsWith("_ZN")
    ? segments(bare.slice(3)).join("::")
    : (bare.startsWith("_R") && rustPath(bare.slice(2))) || bare;
  // Rust adds hashes and escapes, and AssemblyScript the path of every file.
  return path
    .replace(/[\w~.-]{1,100}\//g, "")
    .replace(/::h[0-9a-f]{16}$/, "")
    .replace(/\[[0-9a-f]{8,16}\]/g, "")
    .replace(/\$([A-Z]{1,2}|u[0-9a-f]{2})\$/g, (whole, code: string) =>
      code[0] === "u" ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? whole),
    );
}

/** Each segment of a mangled path follows its length. */
function segments(mangled: string): string[] {
  const [digits] = /^\d+/.exec(mangled) ?? [];
  if (digits === undefined) return [];
  const end = digits.length + Number(digits);
  return [
    mangled.slice(digits.length, end).replace(/^_\$/, "$").replaceAll("..", "::"),
    ...segments(mangled.slice(end)),
  ];
}

/** The path in a symbol of Rust's v0 scheme, without generic arguments. Undefined for a form that it does not know. */
function rustPath(symbol: string): string | undefined {
  let at = 0;
  // References to earlier parts can form a loop.
  let steps = 500;
  const take = (pattern: RegExp): string => {
    const [found] = pattern.exec(symbol.slice(at)) ?? [];
    if (found === undefined || --steps < 0) throw new RangeError();
    at += found.length;
    return found;
  };
  const skipDisambiguator = (): string => take(/^(s[\da-z]*_)?/i);
  const name = (): string => {
    skipDisambiguator();
    const length = Number.parseInt(take(/^(0|\d+)_?/), 10);
    at += length;
    return symbol.slice(at - length, at);
  };
  const untilEnd = (): string[] => (take(/^E?/) ? [] : [part(), ...untilEnd()]);
  const part = (): string => {
    const tag = take(/^[A-Za-z]/);
    switch (tag) {
      case "C":
        return name();
      case "N":
        take(/^./);
        return `${part()}::${name() || "{closure}"}`;
      case "I": {
        const generic = part();
        untilEnd();
        return generic;
      }
      case "M":
      case "X":
        skipDisambiguator();
        part();
        return tag === "M" ? part() : `<${part()} as ${part()}>`;
      case "Y":
        return `<${part()} as ${part()}>`;
      case "R":
      case "Q":
        take(/^(L[\da-z]*_)?/i);
        return `&${part()}`;
      case "S":
        return `[${part()}]`;
      case "T":
        return `(${untilEnd().join(", ")})`;
      case "L":
      case "K":
        return take(/^[\da-z]*_/i);
      case "B":
        return reference();
      default:
        if (tag < "a") throw new RangeError();
        return "_";
    }
  };
  const reference = (): string => {
    const digits = [...take(/^[\da-z]*_/i).slice(0, -1)];
    const resume = at;
    at = digits.reduce((value, digit) => value * 62 + BASE_62.indexOf(digit), 0) + Math.sign(digits.length);
    const earlier = part();
    at = resume;
    return earlier;
  };
  try {
    return part();
  } catch {
    return undefined;
  }
}
