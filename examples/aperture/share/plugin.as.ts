// A step that needs all its input: a first pass adds up a column, and the second gives each row its share.
import {
  Batch,
  Decimal,
  DecimalBuilder,
  DecimalColumn,
  Input,
  Int64Builder,
  Mode,
  plugin,
  Style,
  Styles,
  Transform,
  transform,
} from "sluiceway/sdk";
import { Log } from "sluiceway/sdk/capabilities";

plugin({
  name: "share",
  version: "1.0.0",
  description: "Numbers the rows and gives each its percentage of a column's total.",
  author: "The Sluiceway authors",
  licence: "Apache-2.0",
  category: ["Examples", "Numbers"],
  icon: '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M8 8V1a7 7 0 1 0 7 7z"/></svg>',
  help: "https://example.com/share",
});

const step = transform<Share>(Mode.Stateless);
const column = step.column("column", "The amounts: a column tagged `money`.").tagged("money").required();
const large = step.decimal("large", "A share above this is marked.").default(Decimal.of(50)).min(0).max(100);

class Share extends Transform {
  amounts: DecimalColumn = step.input.number(column.value);
  numbers: Int64Builder = step.output.int64("row");
  shares: DecimalBuilder = step.output.decimal("share", 1);
  marks: Styles = step.output.styles("share");
  total: Decimal = Decimal.of(0);

  constructor() {
    super();
    step.input.gatherFirst();
    step.rowNumbers = true;
  }

  gather(batch: Batch, _input: Input): void {
    for (let row = 0; row < batch.rows; row++) {
      if (!this.amounts.isNull(row)) this.total = this.total.plus(this.amounts.get(row));
    }
  }

  gathered(_rows: i64, _input: Input): void {
    if (step.isPreview) Log.info("This is a preview, so the total is not published.");
    else Log.publish("total", this.total);
  }

  row(row: i32): void {
    this.numbers.set(row, this.batch.first + row + 1);
    if (this.amounts.isNull(row)) return;
    const amount = this.amounts.get(row);
    const share = amount.times(Decimal.of(100), amount.scale).dividedBy(this.total, 1);
    if (!this.shares.set(row, share)) this.reject(row, "no-share", "The total is zero or too large.", column.value);
    else if (share.compare(large.value) > 0) this.marks.set(row, Style.Warning);
  }
}
