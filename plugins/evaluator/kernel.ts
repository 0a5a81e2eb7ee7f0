// A kernel is a function on the values of one row. The classes here run it down a column, and see to nulls and failures.
import { Writer } from "sluiceway/sdk";
import { Node, Vector } from "./node";
import { Slot } from "./slots";
import { arena, Failure, Rows } from "./window";

/** Set by a kernel that has no value for its row. */
let isMissing = false;
let failure: Failure | null = null;

/** For a kernel to return: the row's result is null. */
export function nothing<R>(): R {
  isMissing = true;
  if (isReference<R>()) return changetype<R>(0);
  else return <R>0;
}

/** For a kernel to return: the row is rejected. The reason must not quote a value, which may be part of a hidden one. */
export function refuse<R>(reason: string, code: string = "bad-argument"): R {
  failure = new Failure(code, reason);
  return nothing<R>();
}

export function overflow<R>(): R {
  return refuse<R>("the result is out of range", "overflow");
}

export abstract class Kernel {
  abstract apply(args: Node[]): Node;
}

/** By the names that the host gives them, in host/src/expressions. */
export const kernels = new Map<string, Kernel>();

// Type arguments say how slots are read and written: `i64` (also for decimals and lists), `f64`, `bool`, `Text` or a class.
// A kernel that returns `Writer` gives the text that it wrote to the arena. A null argument gives a null result.

export function unary<A, R>(name: string, body: (a: A) => R): void {
  kernels.set(name, new KernelOf<Unary<A, R>, (a: A) => R>(body));
}

export function binary<A, B, R>(name: string, body: (a: A, b: B) => R): void {
  kernels.set(name, new KernelOf<Binary<A, B, R>, (a: A, b: B) => R>(body));
}

export function ternary<A, B, C, R>(name: string, body: (a: A, b: B, c: C) => R): void {
  kernels.set(name, new KernelOf<Ternary<A, B, C, R>, (a: A, b: B, c: C) => R>(body));
}

/** Takes any number of arguments, and is also called for nulls. */
export function variadic<R>(name: string, body: (args: Arguments) => R): void {
  kernels.set(name, new KernelOf<Variadic<R>, (args: Arguments) => R>(body));
}

class KernelOf<N, Body> extends Kernel {
  constructor(private body: Body) {
    super();
  }

  apply(args: Node[]): Node {
    return instantiate<N>(args, this.body);
  }
}

abstract class Application extends Node {
  constructor(protected args: Node[]) {
    super();
  }

  /** `from` is the length that the arena had before the kernel ran. */
  @inline
  protected keep<R>(result: Vector, row: i32, value: R, from: i32): void {
    if (isMissing) this.miss(row);
    else if (value instanceof Writer) result.set(row, Slot.written(from));
    else result.set(row, Slot.of<R>(value));
  }

  private miss(row: i32): void {
    const reason = failure;
    if (reason) this.fail(row, reason);
    else this.vector.setNull(row);
    isMissing = false;
    failure = null;
  }
}

class Unary<A, R> extends Application {
  constructor(
    args: Node[],
    private body: (a: A) => R,
  ) {
    super(args);
  }

  evaluate(rows: Rows): Vector {
    const a = this.args[0].evaluate(rows);
    const body = this.body;
    const result = this.vector;
    for (let at = 0, count = rows.count; at < count; at++) {
      const row = rows.at(at);
      const from = arena.length;
      if (a.isNull(row)) result.setNull(row);
      else this.keep<R>(result, row, body(Slot.read<A>(a.slot(row), 0)), from);
    }
    return result;
  }
}

class Binary<A, B, R> extends Application {
  constructor(
    args: Node[],
    private body: (a: A, b: B) => R,
  ) {
    super(args);
  }

  evaluate(rows: Rows): Vector {
    const a = this.args[0].evaluate(rows);
    const b = this.args[1].evaluate(rows);
    const body = this.body;
    const result = this.vector;
    for (let at = 0, count = rows.count; at < count; at++) {
      const row = rows.at(at);
      const from = arena.length;
      if (a.isNull(row) || b.isNull(row)) result.setNull(row);
      else this.keep<R>(result, row, body(Slot.read<A>(a.slot(row), 0), Slot.read<B>(b.slot(row), 1)), from);
    }
    return result;
  }
}

class Ternary<A, B, C, R> extends Application {
  constructor(
    args: Node[],
    private body: (a: A, b: B, c: C) => R,
  ) {
    super(args);
  }

  evaluate(rows: Rows): Vector {
    const a = this.args[0].evaluate(rows);
    const b = this.args[1].evaluate(rows);
    const c = this.args[2].evaluate(rows);
    const body = this.body;
    const result = this.vector;
    for (let at = 0, count = rows.count; at < count; at++) {
      const row = rows.at(at);
      const from = arena.length;
      if (a.isNull(row) || b.isNull(row) || c.isNull(row)) result.setNull(row);
      else {
        const value = body(Slot.read<A>(a.slot(row), 0), Slot.read<B>(b.slot(row), 1), Slot.read<C>(c.slot(row), 2));
        this.keep<R>(result, row, value, from);
      }
    }
    return result;
  }
}

/** The arguments of a variadic kernel in one row. */
@final
export class Arguments {
  row: i32 = 0;
  readonly vectors: StaticArray<usize>;

  constructor(readonly count: i32) {
    this.vectors = new StaticArray<usize>(count);
  }

  @inline
  isNull(index: i32): bool {
    return changetype<Vector>(this.vectors[index]).isNull(this.row);
  }

  /** A `Text` is good until that of the argument four further on is taken. */
  @inline
  get<T>(index: i32): T {
    return Slot.read<T>(changetype<Vector>(this.vectors[index]).slot(this.row), index & 3);
  }
}

class Variadic<R> extends Application {
  private values: Arguments;

  constructor(
    args: Node[],
    private body: (args: Arguments) => R,
  ) {
    super(args);
    this.values = new Arguments(args.length);
  }

  evaluate(rows: Rows): Vector {
    const values = this.values;
    for (let index = 0; index < values.count; index++)
      values.vectors[index] = changetype<usize>(this.args[index].evaluate(rows));
    const body = this.body;
    const result = this.vector;
    for (let at = 0, count = rows.count; at < count; at++) {
      const from = arena.length;
      values.row = rows.at(at);
      this.keep<R>(result, values.row, body(values), from);
    }
    return result;
  }
}
