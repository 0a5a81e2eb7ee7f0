import { Mode, Properties, plugin, transform } from "sluiceway/sdk";
import { Vector } from "../evaluator/node";
import { Expression, ExpressionStep, FUNCTIONS_HELP } from "../evaluator/step";
import { Failure, failures, Rows } from "../evaluator/window";

plugin({
  name: "check",
  version: "1.0.0",
  description: "Rejects the rows that break a rule, under the rule's name.",
  category: ["Rows"],
});

const step = transform<Check>(Mode.Stateless);
const help = "A SQL condition for each rule's name. A row is rejected by the first that is false or null.";
step.map("rules", help, new Properties().text("condition")).required();
step.plugins("functions", FUNCTIONS_HELP);

class Check extends ExpressionStep {
  constructor() {
    super(step);
    if (this.expressions.length === 0) step.complete = false;
  }

  protected take(rule: Expression, values: Vector, rows: Rows): void {
    for (let at = 0; at < rows.count; at++) {
      const row = rows.at(at);
      if (values.isTrue(row)) continue;
      const failure = new Failure(rule.name, values.isNull(row) ? "the condition is null" : "the condition is false");
      failure.row = row;
      failures.push(failure);
    }
  }
}
