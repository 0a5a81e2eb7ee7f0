// Calls to the functions of other plugins: those that the step's `plugins` property names.
import { BufferList } from "../columns/batch";
import { Builder } from "../columns/builder";
import { Column } from "../columns/column";
import { builderFor, columnFor } from "../columns/factory";
import { Type } from "../columns/type";
import { Phase, Signature } from "../kinds/function";
import { fail } from "../step/failure";
import { Role } from "../step/role";
import { decode, Encoder } from "../values/msgpack";
import { Reader } from "../values/reader";
import { Text } from "../values/text";
import { Value, ValueKind } from "../values/value";
import { Writer } from "../values/writer";
import { call } from "./calls.abi";

export { Phase, Signature };

const RESULT = memory.data(24, 4);

/** While configuring: the functions that the step may call. */
export function callable(role: Role): Signature[] {
  return role.setup.get("functions").items.map<Signature>((value: Value) => Signature.fromValue(value));
}

/** Calls one phase of a function on many rows at once. */
@final
export class Caller {
  /** Set these before a call. Phases `Accumulate` and `Merge` take an int32 group number first. */
  readonly arguments: Builder[];
  /** Has the results after a call: one a row, or for those two phases a state of type bytes for each group. */
  readonly result: Column;
  private name: Text;
  private batch: Encoder = new Encoder();

  constructor(
    signature: Signature,
    private phase: Phase,
  ) {
    const grouped = phase === Phase.Accumulate || phase === Phase.Merge;
    const given = phase === Phase.Scalar || phase === Phase.Accumulate ? signature.parameters : [Type.bytes];
    const types = grouped ? [Type.int32].concat(given) : given;
    this.arguments = types.map<Builder>((type: Type) =>
      type.kind === "number" ? <Builder>new NumberBuilder(type) : builderFor(type),
    );
    this.result = columnFor(grouped ? Type.bytes : signature.returns);
    this.name = Text.from(signature.name);
  }

  /** Returns false when the function failed, which fails this step too. */
  call(rows: i32, groups: i32 = 0): bool {
    const batch = this.batch;
    batch.clear();
    batch.map(3).text("rows").integer(rows).text("groups").integer(groups).text("buffers").beginBuffers();
    for (let index = 0; index < this.arguments.length; index++) {
      this.arguments[index].encode(batch, rows);
      this.arguments[index].clear();
    }
    batch.endBuffers();
    call(this.name.start, this.name.length, this.phase, batch.start, batch.length, RESULT);
    if (load<u8>(RESULT)) {
      fail(returned(0).toString(), returned(1).toString());
      return false;
    }
    const output = decode(returned(0)).get("outputs").items[0];
    const items = output.get("buffers").items;
    const buffers = new BufferList();
    for (let index = 0; index < items.length; index++) {
      if (items[index].kind === ValueKind.Bytes) buffers.add(items[index].text);
    }
    buffers.attach([this.result], <i32>output.get("rows").float);
    return true;
  }
}

function returned(index: i32): Text {
  return Text.view(load<usize>(RESULT + 8 * index, 4), load<i32>(RESULT + 8 * index, 8));
}

/** Passes on a `number`, which no output can hold, with `copy`. */
class NumberBuilder extends Builder {
  private scales: Writer = new Writer();

  clear(): void {
    super.clear();
    this.scales.clear();
  }

  protected padValue(): void {
    this.values.fill(0, 16);
    this.scales.byte(0);
  }

  protected encodeValues(out: Encoder): void {
    out.bufferOf(this.values);
    out.bufferOf(this.scales);
  }

  protected unpackValue(row: i32, packed: Reader): void {
    this.claim(row);
    this.values.write(packed.take(16));
    this.scales.byte(packed.get<u8>());
  }
}
