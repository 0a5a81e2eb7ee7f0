// A publisher's Ed25519 signature, kept in a component's last section. docs/grants.md gives the format.
import { createHash, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import type { Signer } from "../grants/grant.ts";
import { usageError } from "../support/errors.ts";
import { CUSTOM_SECTION, encodeNumber, readSections } from "./wasm/reader.ts";

const SECTION = "sluiceway:signature";
const HEADING = Buffer.concat([Buffer.of(SECTION.length), Buffer.from(SECTION)]);
const VERSION = 1;
const KEY_BYTES = 32;
const SIGNATURE_BYTES = 64;

/** `component` with a signature for the plugin `name`, in place of any that it had. */
export function signComponent(component: Uint8Array, name: string, privateKey: KeyObject): Uint8Array {
  const { signed } = split(component);
  const { x = "" } = createPublicKey(privateKey).export({ format: "jwk" });
  const signature = sign(null, statement(signed, name), privateKey);
  const body = Buffer.concat([HEADING, Buffer.of(VERSION), Buffer.from(x, "base64url"), signature, Buffer.from(name)]);
  return Buffer.concat([signed, Buffer.of(CUSTOM_SECTION, ...encodeNumber(body.length)), body]);
}

/** Who signed an admitted component, if anyone did. Throws if the signature does not hold. */
export function signerOf(component: Uint8Array, file?: string): Signer | undefined {
  const { signed, content } = split(component);
  if (!content) return undefined;
  if (content[0] > VERSION)
    throw usageError("bad-signature", "This plugin's signature is of a later format. Upgrade Sluiceway.", { file });
  const nameAt = 1 + KEY_BYTES + SIGNATURE_BYTES;
  if (content[0] === VERSION && content.length > nameAt) {
    const key = content.subarray(1, 1 + KEY_BYTES);
    const name = content.toString("utf8", nameAt);
    const jwk = { kty: "OKP", crv: "Ed25519", x: key.toString("base64url") };
    if (verify(null, statement(signed, name), { key: jwk, format: "jwk" }, content.subarray(1 + KEY_BYTES, nameAt)))
      return { publisher: `ed25519:${key.toString("hex")}`, name };
  }
  const message = "This plugin has changed since it was signed. Get it from its publisher again, or build it anew.";
  throw usageError("bad-signature", message, { file });
}

/** It starts with the section's name, so that nothing else that the key has signed can pass for a plugin. */
function statement(signed: Uint8Array, name: string): Buffer {
  return Buffer.from(`${SECTION} ${VERSION} ${createHash("sha256").update(signed).digest("hex")} ${name}`);
}

function split(component: Uint8Array): { signed: Uint8Array; content?: Buffer } {
  const [before, last] = readSections(component).slice(-2);
  if (last?.id !== CUSTOM_SECTION || !HEADING.equals(last.body.subarray(0, HEADING.length)))
    return { signed: component };
  return {
    signed: component.subarray(0, before.offset + before.body.length),
    content: Buffer.from(last.body.subarray(HEADING.length)),
  };
}
