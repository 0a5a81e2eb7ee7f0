// The nodes that decide which rows their arguments are computed for.
import { Node, Vector } from "./node";
import { failures, Rows, Window } from "./window";

/** Its arguments are each condition and its value, then the value for all other rows. */
@final
export class Case extends Node {
  private chosen: Rows = new Rows();
  private undecided: Rows = new Rows();

  constructor(private args: Node[]) {
    super();
  }

  evaluate(rows: Rows): Vector {
    const args = this.args;
    const chosen = this.chosen;
    const undecided = this.undecided;
    for (let index = 0; index + 1 < args.length && rows.count > 0; index += 2) {
      const condition = args[index].evaluate(rows);
      const count = rows.count;
      chosen.clear();
      // From the second condition on, `rows` is this very list, which shrinks in place.
      undecided.clear();
      for (let at = 0; at < count; at++) {
        const row = rows.at(at);
        const holds = condition.isTrue(row);
        chosen.addIf(row, holds);
        undecided.addIf(row, !holds);
      }
      this.take(args[index + 1], chosen);
      rows = undecided;
    }
    this.take(args[args.length - 1], rows);
    return this.vector;
  }

  private take(branch: Node, rows: Rows): void {
    if (rows.count === 0) return;
    const values = branch.evaluate(rows);
    const result = this.vector;
    for (let at = 0, count = rows.count; at < count; at++) result.copy(rows.at(at), values);
  }
}

@final
export class Coalesce extends Node {
  private undecided: Rows = new Rows();

  constructor(private args: Node[]) {
    super();
  }

  evaluate(rows: Rows): Vector {
    const result = this.vector;
    for (let index = 0; index < this.args.length && rows.count > 0; index++) {
      const values = this.args[index].evaluate(rows);
      const count = rows.count;
      const undecided = this.undecided.clear();
      for (let at = 0; at < count; at++) {
        const row = rows.at(at);
        result.copy(row, values);
        undecided.addIf(row, values.isNull(row));
      }
      rows = undecided;
    }
    return result;
  }
}

/** `and` and `or` in three-valued logic, from left to right. A row is settled by false in one and by true in the other. */
@final
export class Logic extends Node {
  private undecided: Rows = new Rows();

  constructor(
    private args: Node[],
    private settling: i64,
  ) {
    super();
  }

  evaluate(rows: Rows): Vector {
    const result = this.vector;
    const settling = this.settling;
    for (let index = 0; index < this.args.length && rows.count > 0; index++) {
      const values = this.args[index].evaluate(rows);
      const count = rows.count;
      const undecided = this.undecided.clear();
      for (let at = 0; at < count; at++) {
        const row = rows.at(at);
        const isNull = i32(values.isNull(row));
        const open = isNull | i32(values.slot(row) !== settling);
        const wasNull = i32(index > 0) & i32(result.isNull(row));
        result.set(row, settling ^ open, <bool>(open & (isNull | wasNull)));
        undecided.addIf(row, <bool>open);
      }
      rows = undecided;
    }
    return result;
  }
}

/** Null for the rows in which its argument fails. */
@final
export class Try extends Node {
  constructor(private arg: Node) {
    super();
  }

  evaluate(rows: Rows): Vector {
    const before = failures.length;
    const values = this.arg.evaluate(rows);
    const result = this.vector;
    for (let at = 0; at < rows.count; at++) result.copy(rows.at(at), values);
    while (failures.length > before) result.setNull(failures.pop().row);
    return result;
  }
}

/** Stands for a node with several users, and has each row computed once. */
@final
export class Shared extends Node {
  private missing: Rows = new Rows();
  private results: usize = 0;

  constructor(private arg: Node) {
    super();
  }

  evaluate(rows: Rows): Vector {
    // The results are those of its argument, so its own slots are free to say which window each row was done in.
    const done = this.vector;
    const missing = this.missing.clear();
    const window = <i64>Window.number;
    for (let at = 0, count = rows.count; at < count; at++) {
      const row = rows.at(at);
      missing.addIf(row, done.slot(row) !== window);
      done.set(row, window);
    }
    if (missing.count > 0 || !this.results) this.results = changetype<usize>(this.arg.evaluate(missing));
    return changetype<Vector>(this.results);
  }
}
