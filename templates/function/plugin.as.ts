import {
  Accumulator,
  Call,
  Float64Builder,
  Float64Column,
  functions,
  plugin,
  Reader,
  TextBuilder,
  TextColumn,
  Type,
  Writer,
} from "sluiceway/sdk";

plugin({ name: "my-plugin", version: "0.1.0", description: "DESCRIPTION" });

const library = functions();
library.scalar("initial", "The first character of a text.", [Type.text], Type.text, initial);
library.aggregate<Spread>("spread", "The largest number less the smallest.", [Type.float64], Type.float64);

// A function gets many rows in a call. A result that it does not set is null.
function initial(call: Call): void {
  const texts = call.argument<TextColumn>(0);
  const results = call.result<TextBuilder>();
  for (let row = 0; row < call.rows; row++) {
    if (!texts.isNull(row)) results.set(row, texts.get(row).first(1));
  }
}

// Each worker sees some of a group's rows, so states must merge in any order.
class Spread extends Accumulator {
  least: f64 = f64.POSITIVE_INFINITY;
  most: f64 = f64.NEGATIVE_INFINITY;

  add(call: Call, row: i32): void {
    const numbers = call.argument<Float64Column>(0);
    if (!numbers.isNull(row)) this.widen(numbers.get(row), numbers.get(row));
  }

  save(state: Writer): void {
    state.put(this.least).put(this.most);
  }

  merge(state: Reader): void {
    this.widen(state.get<f64>(), state.get<f64>());
  }

  evaluate(call: Call, row: i32): void {
    if (this.least <= this.most) call.result<Float64Builder>().set(row, this.most - this.least);
  }

  private widen(least: f64, most: f64): void {
    if (least < this.least) this.least = least;
    if (most > this.most) this.most = most;
  }
}
