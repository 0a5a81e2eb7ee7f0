import { createPrivateKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { FILES, readWasmFile } from "../sandbox/component.ts";
import { signComponent, signerOf } from "../sandbox/signature.ts";
import { printable, usageError } from "../support/errors.ts";
import { failingAs } from "../support/files.ts";
import { replaceFile } from "../support/replace-file.ts";
import { readTextFile } from "../support/yaml.ts";
import { withHost } from "./session.ts";
import { print, say } from "./terminal.ts";

export async function sign(plugin: string, { key, newKey }: { key: string; newKey?: boolean }): Promise<void> {
  const file = plugin.endsWith(".wasm") ? plugin : join(plugin, FILES.component);
  const bytes = readWasmFile(file);
  const { manifest } = await withHost({ workers: 1 }, (host) => host.inspect(resolve(file)));
  if (newKey) await writeNewKey(key);
  const signed = signComponent(bytes, manifest.name, readKey(key));
  // A running pipeline may be watching the file, and must never see half of it.
  await failingAs("write the signed plugin", file, () => replaceFile(file, signed));
  say(printable(`Signed ${file} as ${manifest.name} ${manifest.version}. Its publisher is:`));
  print(signerOf(signed)?.publisher ?? "");
}

async function writeNewKey(file: string): Promise<void> {
  if (existsSync(file)) throw usageError("key-exists", "This file exists. To sign with it, drop --new-key.", { file });
  const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  await failingAs("write the key", file, () => writeFile(file, pem, { flag: "wx", mode: 0o600, flush: true }));
  say(printable(`Made the private key ${file}. Keep it secret, and keep it for the next version.`));
}

function readKey(file: string): KeyObject {
  if (!existsSync(file))
    throw usageError("key-not-found", "There is no such key. To make one, add --new-key.", { file });
  const pem = readTextFile(file, "key file");
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // OpenSSL's reasons, such as "DECODER routines::unsupported", would not help.
  }
  const message = "This is not an Ed25519 private key in PEM without a passphrase. Make one with --new-key.";
  throw usageError("bad-key", message, { file });
}
