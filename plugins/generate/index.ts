import {
  Decimal,
  DecimalBuilder,
  Int64Builder,
  More,
  Page,
  plugin,
  Source,
  source,
  Text,
  TextBuilder,
  Value,
} from "sluiceway/sdk";
import { Clock } from "sluiceway/sdk/capabilities";

plugin({
  name: "generate",
  version: "1.0.0",
  description: "Makes up payments, the same ones for the same seed.",
  category: ["Sources"],
});

const step = source<Generate>();
const rows = step.int64("rows", "How many rows to make. Without it, the source never ends.").min(0);
const rate = step.decimal("rate", "At most this many rows a second.").min("0.001");
const seed = step.int64("seed", "Picks the values.").default(1);
const partitions = step.integer("partitions", "How many parts the ids are dealt into.").default(1).min(1).max(1000);

const NAMES = Text.from("ada,bashir,chloé,dmitri,eun-ji,farah,gustavo,hana").split(",");
const CITIES = Text.from("Lagos,Lima,Miami,Osaka,Oslo,Pune,São Paulo,Zürich").split(",");
/** 2024-01-01, in seconds. */
const FIRST_SECOND: i64 = 1704067200;

class Generate extends Source {
  ids: Int64Builder = step.output.int64("id");
  names: TextBuilder = step.output.text("name");
  cities: TextBuilder = step.output.text("city");
  cards: TextBuilder = step.output.text("card");
  amounts: DecimalBuilder = step.output.decimal("amount", 2, 10);
  times: Int64Builder = step.output.timestamp("at", "s");
  private openedAt: i64 = 0;
  private made: i64 = 0;

  constructor() {
    super();
    step.endless = !rows.isSet;
  }

  open(): void {
    this.openedAt = Clock.elapsed();
  }

  partitions(): string[] {
    return new Array<i32>(partitions.value).map<string>((_: i32, index: i32) => `${index + 1}`);
  }

  // The offset is the partition's next id. A row follows from its id alone, so a run can resume anywhere.
  read(page: Page): More {
    const last = rows.isSet ? rows.value : i64.MAX_VALUE;
    const allowed = this.allowed();
    let id = page.offset.isNil ? i64.parse(page.partition) : page.offset.integer;
    for (let left = min<i64>(allowed, page.maxRows); left > 0 && id <= last; left--) {
      this.addRow(id);
      id += partitions.value;
    }
    page.offset = Value.of(id);
    if (id > last) return More.Never;
    return allowed > page.maxRows ? More.Now : More.Later;
  }

  /** How many rows the rate allows now. */
  private allowed(): i64 {
    if (!rate.isSet) return i64.MAX_VALUE;
    return <i64>((<f64>(Clock.elapsed() - this.openedAt) * rate.value.toFloat()) / 1000) - this.made;
  }

  private addRow(id: i64): void {
    const row = step.output.add();
    const random = mix(mix(seed.value) + id);
    this.ids.set(row, id);
    this.names.set(row, NAMES[<i32>random & 7]);
    this.cities.set(row, CITIES[<i32>(random >> 3) & 7]);
    this.cards.at(row).write(4_000_000_000_000_000 + (mix(random) % 1_000_000_000_000_000));
    this.amounts.set(row, Decimal.of(100 + ((random >> 6) % 50_000), 2));
    this.times.set(row, FIRST_SECOND + id);
    this.made++;
  }
}

/** Spreads every bit of a number over all of them. */
function mix(number: u64): u64 {
  for (let round = 0; round < 3; round++) number = (number ^ (number >> 31)) * 0x9e3779b97f4a7c15 + 1;
  return number ^ (number >> 32);
}
