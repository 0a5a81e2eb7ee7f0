import { Batch, fail, Input, Mode, plugin, Text, TextBuilder, TextColumn, Transform, transform } from "sluiceway/sdk";
import { Settings } from "sluiceway/sdk/capabilities";
import { Hmac } from "sluiceway/sdk/std/digest";
import { writeBase64, writeHex } from "sluiceway/sdk/std/encoding";

plugin({
  name: "hash",
  version: "1.0.0",
  description: "Replaces each value with a token that only the holder of a secret key can make.",
  category: ["Privacy"],
})
  .setting({ name: "key", kind: "secret", required: true, help: "The key of HMAC-SHA-256: 16 bytes or more." })
  .requests.reveal("key", "to work out the tokens");

const step = transform<Hash>(Mode.Stateless);
const columns = step.columns("columns", "The columns to hide.").required();
const encoding = step.choice("encoding", "How a token is written.", ["hex", "base64"]).default("hex");

/** One known value and its token are enough to search for a shorter key. */
const SHORTEST_KEY = 16;

class Hash extends Transform {
  sources: TextColumn[] = columns.value.map<TextColumn>((name: string) => step.input.text(step.protect(name)));
  targets: TextBuilder[] = columns.value.map<TextBuilder>((name: string) => step.output.text(name));
  hmac: Hmac | null = null;

  open(): void {
    const setting = Settings.get("key");
    const key = Text.from(setting ? setting : "");
    if (key.length >= SHORTEST_KEY) this.hmac = new Hmac(key);
    else fail("weak-key", `The setting "key" needs ${SHORTEST_KEY} bytes or more. Make one with: openssl rand -hex 32`);
  }

  process(batch: Batch, _input: Input): void {
    const hmac = <Hmac>this.hmac;
    const inHex = encoding.value === "hex";
    for (let index = 0; index < this.sources.length; index++) {
      const source = this.sources[index];
      for (let row = 0; row < batch.rows; row++) {
        if (source.isNull(row)) continue;
        const token = hmac.sign(source.get(row));
        if (inHex) writeHex(token, this.targets[index].at(row));
        else writeBase64(token, this.targets[index].at(row));
      }
    }
  }
}
