import { Batch, Input, Mode, plugin, Transform, transform } from "sluiceway/sdk";
import { Test, testFor } from "./tests";

plugin({
  name: "filter",
  version: "1.0.0",
  description: "Sends the rows that pass a test one way and the rest another.",
  category: ["Rows"],
});

const OPS = ["equals", "not-equals", "<", "<=", ">", ">=", "in", "contains", "is-null"];

const step = transform<Filter>(Mode.Stateless);
const rest = step.addOutput("rest", { label: "Rows that fail the test, and nulls", optional: true });
const column = step.column("column", "The column to test.").required();
const op = step.choice("op", "The test.", OPS).default("equals");
const value = step.texts("value", "What to compare with. Only `in` takes a list.");

class Filter extends Transform {
  test: Test = testFor(step.input, column.value, op.value, value);
  passesNull: bool = op.value === "is-null";

  constructor() {
    super();
    // The plugin makes no column: it only names rows, and the host carries their values.
    step.output.chooseRows();
    rest.chooseRows();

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

  process(batch: Batch, _input: Input): void {
    const out = step.output;
    const test = this.test;
    for (let row = 0; row < batch.rows; row++) {
      const passes = test.column.isNull(row) ? this.passesNull : test.passes(row);
      (passes ? out : rest).add(row);
    }
  }
}
