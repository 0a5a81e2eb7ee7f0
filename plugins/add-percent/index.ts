import { Decimal, DecimalBuilder, DecimalColumn, Mode, plugin, Transform, transform } from "sluiceway/sdk";

plugin({
  name: "add-percent",
  version: "1.0.0",
  description: "Adds a percentage to an amount, exactly, rounding halves away from zero.",
  category: ["Numbers"],
});

const step = transform<AddPercent>(Mode.Stateless);
const column = step.column("column", "The amounts.").required();
const percent = step.decimal("percent", "How much to add. A negative one takes off.").default(Decimal.parse("17.5"));
const into = step.text("into", "The column for the result. By default it replaces the amounts.");
const scale = step.integer("scale", "Digits after the point.").default(2).min(0).max(38);

class AddPercent extends Transform {
  // Asking for a number has the host read text, integers, decimals and floats alike, with nothing lost.
  amounts: DecimalColumn = step.input.number(column.value);
  results: DecimalBuilder = step.output.decimal(into.or(column.value), scale.value);
  factor: Decimal = percent.value.plus(Decimal.of(100)).times(Decimal.of(1, 2), percent.value.scale + 2);

  constructor() {
    super();
    if (!this.factor.isValid || this.factor.scale > 38) percent.issue("It has too many digits; give at most 36.");
  }

  row(row: i32): void {
    if (this.amounts.isNull(row)) return;
    const fits = this.results.set(row, this.amounts.get(row).times(this.factor, scale.value));
    if (!fits) this.reject(row, "too-many-digits", "The result has more than 38 digits.", column.value);
  }
}
