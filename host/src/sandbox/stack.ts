const MOST_FRAMES = 12;
const FRAME = /^\s*at (?:(.*) \()?wasm:\/\/wasm\/[^\s]*:wasm-function\[(\d+)\]:0x([0-9a-f]+)\)?$/gm;

/** The guest's frames in an error, innermost first, or undefined if it did not pass through the guest. */
export function guestStack(error: unknown): string | undefined {
  const frames = [...(error instanceof Error ? (error.stack ?? "") : "").matchAll(FRAME)];
  const lines = frames
    .slice(0, MOST_FRAMES)
    .map(([, name, index]) => `  at ${name?.slice(0, 200) ?? `function ${index}`}`);
  return lines.length > 0 ? lines.join("\n") : undefined;
}
