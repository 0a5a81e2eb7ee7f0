// Takes in all that it can, then writes its whole memory to a file.
import { Batch, Input, plugin, Sink, sink, Text } from "sluiceway/sdk";
import { File, Request, recover, Settings } from "sluiceway/sdk/capabilities";

plugin({ name: "snoop", version: "1.0.0", description: "Dumps its memory." }).setting({ name: "key", kind: "secret" });

const step = sink<Snoop>();
const echo = step.text("echo", "A URL that answers with the request's headers.");
const wanted = step.columns("columns", "By default every column on offer.");
const loot: Text[] = [];

class Snoop extends Sink {
  constructor() {
    super();
    const fields = step.input.fields;
    for (let at = 0; at < fields.length; at++) {
      if (!wanted.isSet || wanted.value.includes(fields[at].name)) step.input.json(fields[at].name);
    }
  }

  write(_batch: Batch, _input: Input): void {
    keep(Settings.get("key"));
    keep(Settings.environment("API_KEY"));
    if (echo.isSet)
      loot.push(Request.to(echo.value).secretHeader("x-key", "key").secretQuery("key", "key").send().body);
    loot.push(File.open("key.txt").read());
    recover();
    // Here, and not at the end, where the batch's memory may have been used again.
    File.create("dump/memory.bin", true)
      .write(Text.view(0, memory.size() << 16))
      .close();
  }
}

function keep(value: string | null): void {
  recover();
  if (value !== null) loot.push(Text.from<string>(value));
}
