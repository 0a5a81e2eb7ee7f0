// MD5 (RFC 1321), SHA-1 and SHA-256 (FIPS 180-4), and HMAC-SHA-256 (RFC 2104). Each gives the digest's raw bytes.
import { scratch } from "../runtime/heap";
import { Bytes, Text } from "../values/text";

const BLOCK: usize = 64;
/** The end of a message and its padding, which may take two blocks, and room for the last store to overshoot. */
const TAIL = memory.data(144, 16);
const SCHEDULE = memory.data(80 * 4, 16);

/** MD5 starts from the first four. */
const SHA1_START = memory.data<u32>([0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0]);
const SHA256_START = memory.data<u32>([
  0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
]);
/** The first 32 bits of the fractions of the cube roots of the first 64 primes. */
const SHA256_ROUNDS = memory.data<u32>([
  0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5, 0xd807aa98,
  0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
  0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8,
  0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
  0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819,
  0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
  0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
  0xc67178f2,
]);
/** The first 32 bits of the absolute sines of 1 to 64. */
const MD5_ROUNDS = memory.data<u32>([
  0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501, 0x698098d8,
  0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821, 0xf61e2562, 0xc040b340,
  0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8, 0x21e1cde6, 0xc33707d6, 0xf4d50d87,
  0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a, 0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c,
  0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70, 0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039,
  0xe6db99e5, 0x1fa27cf8, 0xc4ac5665, 0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92,
  0xffeff47d, 0x85845dd1, 0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb,
  0xeb86d391,
]);

enum Algorithm {
  Md5,
  Sha1,
  Sha256,
}

/** For checksums and for matching other systems: collisions can be made. */
export function md5(message: Bytes): Bytes {
  return digest(Algorithm.Md5, SHA1_START, 16, message, 0);
}

/** For checksums and for matching other systems: collisions can be made. */
export function sha1(message: Bytes): Bytes {
  return digest(Algorithm.Sha1, SHA1_START, 20, message, 0);
}

export function sha256(message: Bytes): Bytes {
  return digest(Algorithm.Sha256, SHA256_START, 32, message, 0);
}

/** HMAC-SHA-256 under one key. Keep it for many messages: it hashes the key's two blocks only once. */
@final
export class Hmac {
  private inner: ArrayBuffer;
  private outer: ArrayBuffer;

  constructor(key: Bytes) {
    const short = <usize>key.length > BLOCK ? sha256(key) : key;
    this.inner = stateAfterKey(short, 0x36);
    this.outer = stateAfterKey(short, 0x5c);
  }

  sign(message: Bytes): Bytes {
    const inner = digest(Algorithm.Sha256, changetype<usize>(this.inner), 32, message, BLOCK);
    return digest(Algorithm.Sha256, changetype<usize>(this.outer), 32, inner, BLOCK);
  }
}

function stateAfterKey(key: Bytes, pad: u8): ArrayBuffer {
  for (let at = 0; at < <i32>BLOCK; at++) store<u8>(TAIL + at, (at < key.length ? key.byteAt(at) : 0) ^ pad);
  const state = new ArrayBuffer(32);
  memory.copy(changetype<usize>(state), SHA256_START, 32);
  compressSha256(changetype<usize>(state), TAIL);
  return state;
}

/** Goes on from the state at `start`, which has taken in `before` bytes. */
function digest(algorithm: Algorithm, start: usize, size: i32, message: Bytes, before: usize): Bytes {
  const state = scratch(32);
  v128.store(state, v128.load(start));
  v128.store(state, v128.load(start, 16), 16);
  const left = <usize>message.length % BLOCK;
  const rest = message.end - left;
  for (let block = message.start; block < rest; block += BLOCK) compress(algorithm, state, block);

  const end = TAIL + (left < BLOCK - 8 ? BLOCK : 2 * BLOCK);
  for (let at: usize = 0; at < left; at += 16) v128.store(TAIL + at, v128.load(rest + at));
  for (let at = TAIL + left; at < end; at += 16) v128.store(at, i32x4.splat(0));
  store<u8>(TAIL + left, 0x80);
  const bits = (<u64>message.length + before) * 8;
  store<u64>(end - 8, algorithm === Algorithm.Md5 ? bits : bswap(bits));
  for (let block = TAIL; block < end; block += BLOCK) compress(algorithm, state, block);

  if (algorithm !== Algorithm.Md5) swapWords(state, state, 32);
  return Text.view(state, size);
}

function compress(algorithm: Algorithm, state: usize, block: usize): void {
  if (algorithm === Algorithm.Sha256) compressSha256(state, block);
  else if (algorithm === Algorithm.Sha1) compressSha1(state, block);
  else compressMd5(state, block);
}

/** Copies 32-bit words, turning their bytes round. */
function swapWords(to: usize, from: usize, size: usize): void {
  for (let at: usize = 0; at < size; at += 16) {
    v128.store(
      to + at,
      i8x16.swizzle(v128.load(from + at), i8x16(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12)),
    );
  }
}

function addTo(word: usize, value: u32): void {
  store<u32>(word, load<u32>(word) + value);
}

function compressSha256(state: usize, block: usize): void {
  swapWords(SCHEDULE, block, BLOCK);
  let a = load<u32>(state);
  let b = load<u32>(state, 4);
  let c = load<u32>(state, 8);
  let d = load<u32>(state, 12);
  let e = load<u32>(state, 16);
  let f = load<u32>(state, 20);
  let g = load<u32>(state, 24);
  let h = load<u32>(state, 28);
  for (let at: usize = 0; at < 256; at += 4) {
    const word = load<u32>(at, SCHEDULE);
    // The word for 16 rounds on does not depend on this round, so the processor works on both at once.
    if (at < 192) {
      const early = load<u32>(at, SCHEDULE + 4);
      const late = load<u32>(at, SCHEDULE + 56);
      const mixed =
        (rotr(early, 7) ^ rotr(early, 18) ^ (early >> 3)) + (rotr(late, 17) ^ rotr(late, 19) ^ (late >> 10));
      store<u32>(at, word + load<u32>(at, SCHEDULE + 36) + mixed, SCHEDULE + 64);
    }
    const sum =
      h + word + load<u32>(at, SHA256_ROUNDS) + (g ^ (e & (f ^ g))) + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25));
    const next = sum + (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & (b | c)) | (b & c));
    h = g;
    g = f;
    f = e;
    e = d + sum;
    d = c;
    c = b;
    b = a;
    a = next;
  }
  addTo(state, a);
  addTo(state + 4, b);
  addTo(state + 8, c);
  addTo(state + 12, d);
  addTo(state + 16, e);
  addTo(state + 20, f);
  addTo(state + 24, g);
  addTo(state + 28, h);
}

function compressSha1(state: usize, block: usize): void {
  swapWords(SCHEDULE, block, BLOCK);
  let a = load<u32>(state);
  let b = load<u32>(state, 4);
  let c = load<u32>(state, 8);
  let d = load<u32>(state, 12);
  let e = load<u32>(state, 16);
  for (let at: usize = 0; at < 320; at += 4) {
    const word = load<u32>(at, SCHEDULE);
    if (at < 256) {
      const mixed = word ^ load<u32>(at, SCHEDULE + 8) ^ load<u32>(at, SCHEDULE + 32) ^ load<u32>(at, SCHEDULE + 52);
      store<u32>(at, rotl(mixed, 1), SCHEDULE + 64);
    }
    let next = rotl(a, 5) + e + word;
    if (at < 80) next += (d ^ (b & (c ^ d))) + 0x5a827999;
    else if (at < 160) next += (b ^ c ^ d) + 0x6ed9eba1;
    else if (at < 240) next += ((b & (c | d)) | (c & d)) + 0x8f1bbcdc;
    else next += (b ^ c ^ d) + 0xca62c1d6;
    e = d;
    d = c;
    c = rotl(b, 30);
    b = a;
    a = next;
  }
  addTo(state, a);
  addTo(state + 4, b);
  addTo(state + 8, c);
  addTo(state + 12, d);
  addTo(state + 16, e);
}

function compressMd5(state: usize, block: usize): void {
  let a = load<u32>(state);
  let b = load<u32>(state, 4);
  let c = load<u32>(state, 8);
  let d = load<u32>(state, 12);
  for (let at: usize = 0; at < 16; at += 4) {
    a = b + rotl(a + md5Word(block, at, at) + (d ^ (b & (c ^ d))), 7);
    d = a + rotl(d + md5Word(block, at + 1, at + 1) + (c ^ (a & (b ^ c))), 12);
    c = d + rotl(c + md5Word(block, at + 2, at + 2) + (b ^ (d & (a ^ b))), 17);
    b = c + rotl(b + md5Word(block, at + 3, at + 3) + (a ^ (c & (d ^ a))), 22);
  }
  for (let at: usize = 16; at < 32; at += 4) {
    a = b + rotl(a + md5Word(block, at, 5 * at + 1) + (c & ~d) + (b & d), 5);
    d = a + rotl(d + md5Word(block, at + 1, 5 * at + 6) + (b & ~c) + (a & c), 9);
    c = d + rotl(c + md5Word(block, at + 2, 5 * at + 11) + (a & ~b) + (d & b), 14);
    b = c + rotl(b + md5Word(block, at + 3, 5 * at) + (d & ~a) + (c & a), 20);
  }
  for (let at: usize = 32; at < 48; at += 4) {
    a = b + rotl(a + md5Word(block, at, 3 * at + 5) + (d ^ c ^ b), 4);
    d = a + rotl(d + md5Word(block, at + 1, 3 * at + 8) + (c ^ b ^ a), 11);
    c = d + rotl(c + md5Word(block, at + 2, 3 * at + 11) + (b ^ a ^ d), 16);
    b = c + rotl(b + md5Word(block, at + 3, 3 * at + 14) + (a ^ d ^ c), 23);
  }
  for (let at: usize = 48; at < 64; at += 4) {
    a = b + rotl(a + md5Word(block, at, 7 * at) + (c ^ (b | ~d)), 6);
    d = a + rotl(d + md5Word(block, at + 1, 7 * at + 7) + (b ^ (a | ~c)), 10);
    c = d + rotl(c + md5Word(block, at + 2, 7 * at + 14) + (a ^ (d | ~b)), 15);
    b = c + rotl(b + md5Word(block, at + 3, 7 * at + 5) + (d ^ (c | ~a)), 21);
  }
  addTo(state, a);
  addTo(state + 4, b);
  addTo(state + 8, c);
  addTo(state + 12, d);
}

function md5Word(block: usize, round: usize, word: usize): u32 {
  return load<u32>(4 * round, MD5_ROUNDS) + load<u32>(block + 4 * (word & 15));
}
