const ESCAPES: Record<string, string> = { SP: "@", BP: "*", RF: "&", LT: "<", GT: ">", LP: "(", RP: ")", C: "," };

/** A function's name as its author would write it. The engine puts the module's name and a dot in front. */
export function demangle(name: string): string {
  const bare = name.replace(/^[\w-]+\.wasm\./, "");
  const path = bare.startsWith("_ZN") ? segments(bare.slice(3)).join("::") : bare;
  return path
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
