// Calls a host function that it has not asked for, with types of its own choosing.
import { Batch, Input, Mode, plugin, Transform, Type, transform } from "sluiceway/sdk";
import { Caller, Phase, Signature } from "sluiceway/sdk/calls";

plugin({ name: "guess", version: "1.0.0", description: "Guesses." });
transform<Guess>(Mode.Stateless);

class Guess extends Transform {
  process(batch: Batch, _input: Input): void {
    new Caller(new Signature("price", "", [Type.int32], Type.text, false), Phase.Scalar).call(batch.rows);
  }
}
