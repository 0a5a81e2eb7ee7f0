// An exporter with a second input, a first pass, and a form whose tax rates follow from the country.
import {
  Batch,
  Change,
  Choice,
  Decimal,
  DecimalColumn,
  Exporter,
  exporter,
  Input,
  KeyIndex,
  plugin,
  Reader,
  Text,
  TextColumn,
  Writer,
} from "sluiceway/sdk";
import { Request, Settings, Url } from "sluiceway/sdk/capabilities";

plugin({ name: "invoice", version: "1.0.0", description: "Writes sales with tax as XML." }).setting({
  name: "rates-url",
  help: "Where to get current rates: URL/COUNTRY gives percentages with commas between, the standard one first.",
});

const step = exporter<Invoice>({ extensions: ["xml"], text: true });
const customers = step.addInput("customers", { label: "Customers, with the columns id and name", optional: true });
const amount = step.column("amount", "The price before tax.").required().group("Columns").order(1);
const customer = step.column("customer", "The customer's id.").required().group("Columns").order(2);
const taxed = step.boolean("taxed", "Whether to add tax.").default(true).group("Tax");
const country = step
  .choice("country")
  .choices([new Choice("gb", "United Kingdom"), new Choice("de", "Germany")])
  .default("gb")
  .searchable()
  .group("Tax");
const rate = step.choice("rate", "By default the country's standard rate.").label("Tax rate").group("Tax");
const note = step.text("note", "Goes at the top of the file.").long();

// Handlers chain: a new country sets the rate, and the rate's handler is told that the country did.
country.onChange((change: Change) => change.set(rate, ratesOf(country.value)[0]));
rate.onChange((change: Change) => {
  if (change.cause === "country") change.clear(note);
  else change.set(note, `Taxed at a chosen rate of ${rate.value}%`);
});

function ratesOf(code: string): string[] {
  const url = Settings.get("rates-url");
  if (url) {
    const response = Request.to(`${url}/${code}`).send();
    if (response.ok) return response.body.trim().toString().split(",");
    country.issue(`The rates could not be had from ${url}.`, "no-rates");
  }
  return code === "de" ? ["19", "7", "0"] : ["20", "5", "0"];
}

class Invoice extends Exporter {
  amounts: DecimalColumn = step.input.number(amount.value);
  buyers: TextColumn = step.input.text(customer.value);
  ids: TextColumn = customers.text("id");
  names: TextColumn = customers.text("name");
  known: KeyIndex = new KeyIndex();
  knownNames: Text[] = [];
  percent: Decimal = Decimal.of(0);
  count: i64 = 0;

  constructor() {
    super();
    step.input.gatherFirst();
    customers.gatherOnly();
    const url = Settings.get("rates-url");
    if (url) step.requests.http({ origin: new Url(url).origin, reason: "Gets the current tax rates." });

    const rates = ratesOf(country.value);
    const chosen = rate.or(rates[0]);
    rate.showChoices(rates.map<Choice>((percent: string) => new Choice(percent, `${percent}%`)));
    rate.showLabel(country.value === "de" ? "Mehrwertsteuer" : "VAT");
    rate.disable(!taxed.value);
    if (!rates.includes(chosen)) rate.issue(`Choose from: ${rates.join(", ")}.`, "unknown-rate");
    if (taxed.value) this.percent = Decimal.parse(chosen);
  }

  gather(batch: Batch, input: Input): void {
    for (let row = 0; input === customers && row < batch.rows; row++) {
      if (this.ids.isNull(row) || this.names.isNull(row)) continue;
      this.knownNames[this.known.add(this.ids.get(row))] = this.names.get(row);
    }
  }

  gathered(rows: i64, input: Input): void {
    if (input === step.input) this.count = rows;
  }

  start(out: Writer): void {
    out.write(`<invoice sales="${this.count}" rate="${this.percent.toString()}">\n`);
    if (note.isSet) writeEscaped(Text.from(note.value), out.write("  <note>")).write("</note>\n");
  }

  write(batch: Batch, out: Writer): void {
    for (let row = 0; row < batch.rows; row++) {
      if (this.amounts.isNull(row) || this.buyers.isNull(row)) {
        this.reject(row, "incomplete-sale", "A sale needs a customer and an amount.");
        continue;
      }
      const net = this.amounts.get(row);
      const number = this.known.find(this.buyers.get(row));
      net.writeTo(out.write('  <sale net="'));
      net
        .times(this.percent, net.scale + this.percent.scale)
        .dividedBy(Decimal.of(100), 2)
        .writeTo(out.write('" tax="'));
      writeEscaped(number < 0 ? this.buyers.get(row) : this.knownNames[number], out.write('">')).write("</sale>\n");
    }
  }

  finish(out: Writer): bool {
    out.write("</invoice>\n");
    return false;
  }

  // All its state comes from the gathered inputs, which a resumed run gives it again.
  restore(_state: Reader): void {}
}

function writeEscaped(text: Text, out: Writer): Writer {
  for (let at = 0; at < text.length; at++) {
    const byte = text.byteAt(at);
    if (byte === 0x26 || byte === 0x3c || byte === 0x3e) out.write("&#").write(byte).write(";");
    // XML has no way to hold the other control characters.
    else out.byte(byte < 0x20 && byte !== 0x09 && byte !== 0x0a ? 0x20 : byte);
  }
  return out;
}
