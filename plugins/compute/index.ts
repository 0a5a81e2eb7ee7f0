import { Builder, Field, Mode, Properties, plugin, Type, transform } from "sluiceway/sdk";
import { Cells } from "../evaluator/cells";
import { Vector } from "../evaluator/node";
import { Expression, ExpressionStep, FUNCTIONS_HELP } from "../evaluator/step";
import { Rows, Window } from "../evaluator/window";

plugin({
  name: "compute",
  version: "1.0.0",
  description: "Adds or replaces columns with the values of SQL expressions.",
  category: ["Columns"],
});

const step = transform<Compute>(Mode.Stateless);
const help = "An expression for each column, in order. Each may use those above it, or replace a column of the input.";
step.map("set", help, new Properties().text("expression")).required();
step.plugins("functions", FUNCTIONS_HELP);

class Compute extends ExpressionStep {
  private builders: Builder[] = [];
  private cells: Cells[] = [];

  constructor() {
    super(step);
    if (this.expressions.length === 0) step.complete = false;
    for (let index = 0; index < this.expressions.length; index++) {
      const entry = this.expressions[index].entry;
      this.builders.push(step.output.make(Field.listFrom(entry.get("columns"))[0]));
      this.cells.push(new Cells(Type.fromValue(entry.get("type"))));
    }
  }

  protected take(expression: Expression, values: Vector, rows: Rows): void {
    this.cells[expression.index].store(values, rows, this.builders[expression.index], Window.first);
  }
}
