import { Batch, Input, Mode, plugin, transform } from "sluiceway/sdk";
import { Vector } from "../evaluator/node";
import { Expression, ExpressionStep, FUNCTIONS_HELP } from "../evaluator/step";
import { Rows, Window } from "../evaluator/window";
import { Test, testFor } from "./tests";

plugin({
  name: "filter",
  version: "1.1.0",
  description: "Sends the rows that pass a test one way and the rest another.",
  category: ["Rows"],
});

const OPS = ["equals", "not-equals", "<", "<=", ">", ">=", "in", "contains", "is-null"];

const step = transform<Filter>(Mode.Stateless);
const rest = step.addOutput("rest", { label: "Rows that fail the test, and nulls", optional: true });
const where = step.text("where", "A SQL condition.").long();
const column = step.column("column", "In place of `where`: the one column to test.");
const op = step.choice("op", "The test.", OPS).default("equals");
const value = step.texts("value", "What to compare with. Only `in` takes a list.");
step.plugins("functions", FUNCTIONS_HELP);

class Filter extends ExpressionStep {
  test: Test = testFor(step.input, column.value, op.value, value);
  passesNull: bool = op.value === "is-null";

  constructor() {
    super(step);
    // The plugin makes no column: it only names rows, and the host carries their values.
    step.output.chooseRows();
    rest.chooseRows();

    if (where.isSet) {
      if (column.isSet || value.isSet) where.issue("Give either `where`, or `column` and `value`.");
      step.complete = this.expressions.length > 0;
    } else if (column.isSet) this.checkValue();
    else {
      step.complete = false;
      if (!step.isForm) step.issue("It needs `where`, or a `column` to test.", "property-required");
    }
  }

  private checkValue(): void {
    const count = value.value.length;
    value.disable(this.passesNull);
    if (this.passesNull) {
      if (value.isSet) value.issue("`is-null` takes no value.");
    } else if (!value.isSet) {
      step.complete = false;
      if (!step.isForm) value.issue(`\`${op.value}\` needs a value to compare with.`, "property-required");
    } else if (op.value !== "in" && count !== 1) {
      value.issue(`\`${op.value}\` takes one value. For a list, use \`op: in\`.`);
    }
  }

  process(batch: Batch, input: Input): void {
    if (where.isSet) super.process(batch, input);
    else this.testColumn(batch);
  }

  protected take(_where: Expression, values: Vector, rows: Rows): void {
    const out = step.output;
    for (let at = 0; at < rows.count; at++) (values.isTrue(rows.at(at)) ? out : rest).add(Window.first + rows.at(at));
  }

  private testColumn(batch: Batch): void {
    const out = step.output;
    const test = this.test;
    for (let row = 0; row < batch.rows; row++) {
      const passes = test.column.isNull(row) ? this.passesNull : test.passes(row);
      (passes ? out : rest).add(row);
    }
  }
}
