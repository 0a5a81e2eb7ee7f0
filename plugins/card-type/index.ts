import { Mode, plugin, Text, TextBuilder, TextColumn, Transform, transform } from "sluiceway/sdk";

plugin({
  name: "card-type",
  version: "1.0.0",
  description: "Names the network of a payment card from the start of its number.",
  category: ["Payments"],
});

const step = transform<CardType>(Mode.Stateless);
const column = step.column("column", "The card numbers. Spaces and hyphens in them are fine.").required();
const into = step.text("into", "The column for the network's name.").default("card_type");

// Made once: a Text that outlives its call is kept for as long as something refers to it.
const VISA = Text.from("Visa");
const MASTERCARD = Text.from("Mastercard");
const AMEX = Text.from("American Express");
const DINERS = Text.from("Diners Club");
const DISCOVER = Text.from("Discover");
const JCB = Text.from("JCB");
const UNIONPAY = Text.from("UnionPay");
const OTHER = Text.from("Other");

class CardType extends Transform {
  cards: TextColumn = step.input.text(column.value);
  networks: TextBuilder = step.output.text(into.value);

  // The row form: the SDK calls this for each row, and a row that is not set is null.
  row(row: i32): void {
    if (!this.cards.isNull(row)) this.networks.set(row, network(firstFourDigits(this.cards.get(row))));
  }
}

/** -1 if the text does not start with four digits. */
function firstFourDigits(card: Text): i32 {
  let prefix = 0;
  for (let at = 0, digits = 0; at < card.length; at++) {
    const byte = <i32>card.byteAt(at);
    if (byte === 0x20 || byte === 0x2d) continue;
    if (byte < 0x30 || byte > 0x39) break;
    prefix = prefix * 10 + byte - 0x30;
    if (++digits === 4) return prefix;
  }
  return -1;
}

function network(four: i32): Text {
  const three = four / 10;
  const two = four / 100;
  if (two / 10 === 4) return VISA;
  if ((two >= 51 && two <= 55) || (four >= 2221 && four <= 2720)) return MASTERCARD;
  if (two === 34 || two === 37) return AMEX;
  if ((three >= 300 && three <= 305) || four === 3095 || two === 36 || two === 38 || two === 39) return DINERS;
  if (four === 6011 || (three >= 644 && three <= 659)) return DISCOVER;
  if (four >= 3528 && four <= 3589) return JCB;
  return two === 62 ? UNIONPAY : OTHER;
}
