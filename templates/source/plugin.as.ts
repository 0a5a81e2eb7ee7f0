import { Int64Builder, More, Page, plugin, Source, source, Value } from "sluiceway/sdk";

plugin({ name: "my-plugin", version: "0.1.0", description: "DESCRIPTION" });

const step = source<Squares>();
const rows = step.integer("rows", "How many rows to make.").default(10).min(0);

class Squares extends Source {
  numbers: Int64Builder = step.output.int64("number");
  squares: Int64Builder = step.output.int64("square");

  // The offset is all that says where to go on, so a run that was cut short can resume from it.
  read(page: Page): More {
    const start = page.offset.integer;
    const end = min<i64>(start + page.maxRows, rows.value);
    for (let number = start + 1; number <= end; number++) {
      const row = step.output.add();
      this.numbers.set(row, number);
      this.squares.set(row, number * number);
    }
    page.offset = Value.of(end);
    return end < rows.value ? More.Now : More.Never;
  }
}
