// Finds where JSON values end, in UTF-8 bytes and without building them. Each function gives -1 for what is not JSON.
const DEEPEST_JSON = 256;

export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;

const LITERALS = ["true", "false", "null"];
const ESCAPES = new Set(Buffer.from('"\\/bfnrt'));

let sawLineBreak = false;

/**
 * Whether the bytes are one JSON value. Line breaks between its tokens become spaces, in place,
 * so that a `json` value can always be copied into a line of JSON Lines.
 */
export function flattenJson(bytes: Uint8Array, start: number, end: number): boolean {
  sawLineBreak = false;
  const after = skipValue(bytes, skipSpace(bytes, start, end), end);
  if (after < 0 || skipSpace(bytes, after, end) !== end) return false;
  if (sawLineBreak) for (let at = start; at < end; at++) if (bytes[at] === 10 || bytes[at] === 13) bytes[at] = 32;
  return true;
}

export function skipSpace(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  for (; at < end && bytes[at] <= 32; at++) {
    if (bytes[at] === 10 || bytes[at] === 13) sawLineBreak = true;
    else if (bytes[at] !== 32 && bytes[at] !== 9) break;
  }
  return at;
}

export function skipValue(bytes: Uint8Array, at: number, end: number, depth = 0): number {
  if (at >= end) return -1;
  const first = bytes[at];
  if (first === QUOTE) return skipString(bytes, at, end);
  if (first === OPEN_ARRAY || first === OPEN_OBJECT) {
    return depth < DEEPEST_JSON ? skipMembers(bytes, at, end, depth + 1) : -1;
  }
  return first > 0x39 ? skipLiteral(bytes, at, end) : skipNumber(bytes, at, end);
}

function skipMembers(bytes: Uint8Array, start: number, end: number, depth: number): number {
  const close = bytes[start] === OPEN_ARRAY ? CLOSE_ARRAY : CLOSE_OBJECT;
  let at = skipSpace(bytes, start + 1, end);
  if (at < end && bytes[at] === close) return at + 1;
  while (at < end) {
    if (close === CLOSE_OBJECT) {
      at = bytes[at] === QUOTE ? skipString(bytes, at, end) : -1;
      if (at < 0) return -1;
      at = skipSpace(bytes, at, end);
      if (at >= end || bytes[at] !== COLON) return -1;
      at = skipSpace(bytes, at + 1, end);
    }
    at = skipValue(bytes, at, end, depth);
    if (at < 0) return -1;
    at = skipSpace(bytes, at, end);
    if (at < end && bytes[at] === close) return at + 1;
    if (at >= end || bytes[at] !== COMMA) return -1;
    at = skipSpace(bytes, at + 1, end);
  }
  return -1;
}

function skipString(bytes: Uint8Array, start: number, end: number): number {
  for (let at = start + 1; at < end; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) return at + 1;
    if (byte < 32) return -1;
    if (byte !== BACKSLASH || ESCAPES.has(bytes[++at])) continue;
    if (bytes[at] !== 0x75) return -1;
    for (const last = at + 4; at < last; ) if (!isHex(bytes[++at])) return -1;
  }
  return -1;
}

function isHex(byte: number): boolean {
  return (byte >= 0x30 && byte <= 0x39) || ((byte | 32) >= 0x61 && (byte | 32) <= 0x66);
}

function skipLiteral(bytes: Uint8Array, at: number, end: number): number {
  for (const literal of LITERALS) {
    let matched = 0;
    while (matched < literal.length && bytes[at + matched] === literal.charCodeAt(matched)) matched++;
    if (matched === literal.length && at + matched <= end) return at + matched;
  }
  return -1;
}

function skipNumber(bytes: Uint8Array, start: number, end: number): number {
  let at = bytes[start] === 0x2d ? start + 1 : start;
  at = at < end && bytes[at] === 0x30 ? at + 1 : skipDigits(bytes, at, end);
  if (at >= 0 && at < end && bytes[at] === 0x2e) at = skipDigits(bytes, at + 1, end);
  if (at < 0 || at >= end || (bytes[at] | 32) !== 0x65) return at;
  return skipDigits(bytes, bytes[at + 1] === 0x2b || bytes[at + 1] === 0x2d ? at + 2 : at + 1, end);
}

function skipDigits(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] >= 0x30 && bytes[at] <= 0x39) at++;
  return at > start ? at : -1;
}
