import {
  Accumulator,
  BoolBuilder,
  Call,
  Float64Builder,
  Float64Column,
  functions,
  plugin,
  Reader,
  Text,
  TextBuilder,
  TextColumn,
  Type,
  Writer,
} from "sluiceway/sdk";

plugin({
  name: "functions",
  version: "1.0.0",
  description: "Functions for `sql` and `aggregate`.",
  category: ["Functions"],
});

const library = functions();
library.scalar("title_case", "Each word with a capital first, then small letters.", [Type.text], Type.text, titleCase);
library.scalar("luhn_valid", "Whether a card number's check digit is right.", [Type.text], Type.bool, luhnValid);
library.aggregate<GeometricMean>(
  "geometric_mean",
  "The nth root of the product of n numbers, or NaN if one is negative.",
  [Type.float64],
  Type.float64,
);

// A function gets many rows in a call. A result that it does not set is null.
function titleCase(call: Call): void {
  const texts = call.argument<TextColumn>(0);
  const results = call.result<TextBuilder>();
  for (let row = 0; row < call.rows; row++) {
    if (texts.isNull(row)) continue;
    const text = texts.get(row);
    const out = results.at(row);
    for (let start = 0, end = 0; start < text.length; start = end) {
      while (end < text.length && !separates(text.byteAt(end))) end++;
      const word = text.slice(start, ++end);
      const initial = word.first(1);
      out.write(initial.toUpperCase()).write(word.slice(initial.length).toLowerCase());
    }
  }
}

/** ASCII other than letters, digits and the apostrophe ends a word. */
function separates(byte: u32): bool {
  return byte < 0x80 && (byte | 0x20) - 0x61 >= 26 && byte - 0x30 >= 10 && byte !== 0x27;
}

function luhnValid(call: Call): void {
  const cards = call.argument<TextColumn>(0);
  const results = call.result<BoolBuilder>();
  for (let row = 0; row < call.rows; row++) {
    if (!cards.isNull(row)) results.set(row, passesLuhn(cards.get(row)));
  }
}

function passesLuhn(card: Text): bool {
  let sum: u32 = 0;
  let digits = 0;
  for (let at = card.length - 1; at >= 0; at--) {
    const byte = <u32>card.byteAt(at);
    if (byte === 0x20 || byte === 0x2d) continue;
    const digit = byte - 0x30;
    if (digit > 9) return false;
    sum += digits++ & 1 ? ((digit * 2) % 10) + digit / 5 : digit;
  }
  return digits > 1 && sum % 10 === 0;
}

/** Sums logarithms, because a product would overflow. Sums merge in any order, as an aggregate's state must. */
class GeometricMean extends Accumulator {
  logs: f64 = 0;
  count: i64 = 0;

  add(call: Call, row: i32): void {
    const numbers = call.argument<Float64Column>(0);
    if (numbers.isNull(row)) return;
    this.logs += Math.log(numbers.get(row));
    this.count++;
  }

  save(state: Writer): void {
    state.put(this.logs).put(this.count);
  }

  merge(state: Reader): void {
    this.logs += state.get<f64>();
    this.count += state.get<i64>();
  }

  evaluate(call: Call, row: i32): void {
    if (this.count > 0) call.result<Float64Builder>().set(row, Math.exp(this.logs / <f64>this.count));
  }
}
