// What a tenant might upload: it prices each order with the service's own price list.
import {
  Batch,
  DecimalBuilder,
  DecimalColumn,
  Input,
  Mode,
  plugin,
  TextColumn,
  Transform,
  transform,
} from "sluiceway/sdk";
import { Caller, HostFunction } from "sluiceway/sdk/calls/host";

plugin({ name: "quote", version: "1.0.0", description: "Adds the price of each order's product." });

const price = new HostFunction("price", "to price each order");
const step = transform<Quote>(Mode.Stateless);
const column = step.column("column", "The column of product codes.").required();

class Quote extends Transform {
  products: TextColumn = step.input.text(column.value);
  prices: DecimalBuilder = step.output.decimal("price", 2, 10);
  lookUp: Caller = price.caller(step);

  // One call to the host answers for the whole batch.
  process(batch: Batch, input: Input): void {
    for (let row = 0; row < batch.rows; row++) this.lookUp.arguments[0].copy(row, this.products, row);
    if (this.lookUp.call(batch.rows)) super.process(batch, input);
  }

  row(row: i32): void {
    const found = <DecimalColumn>this.lookUp.result;
    if (found.isNull(row)) this.reject(row, "unknown-product", "The price list does not have it.", column.value);
    else this.prices.copy(row, found, row);
  }
}
