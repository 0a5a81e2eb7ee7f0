import { Call, functions, plugin, TextBuilder, TextColumn, Type } from "sluiceway/sdk";

plugin({ name: "probes", version: "1.0.0", description: "Functions that misbehave." });

const library = functions();
library.scalar("spin", "Never returns.", [Type.text], Type.text, spin);
library.scalar("crash", "Traps.", [Type.text], Type.text, crash);
library.scalar("or_none", "Replaces a null.", [Type.text], Type.text, orNone);

function spin(call: Call): void {
  while (call.rows > 0) {}
}

function crash(call: Call): void {
  if (call.rows > 0) unreachable();
}

function orNone(call: Call): void {
  const texts = call.argument<TextColumn>(0);
  const results = call.result<TextBuilder>();
  for (let row = 0; row < call.rows; row++) {
    if (texts.isNull(row)) results.at(row).write("none");
    else results.at(row).write(texts.get(row));
  }
}
