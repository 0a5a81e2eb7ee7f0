import { Decoder } from "../values/msgpack";
import { Bytes, Text } from "../values/text";
import { Buffers, Column } from "./column";

/** The rows of the call in progress. Their values are in the columns that the plugin asked for. */
@final
export class Batch {
  rows: i32 = 0;
  /** `order + row` rises from row to row of the input, with gaps, so partial states can tell which came first. */
  order: i64 = 0;
  /** How many rows the input had before these. Only for a step that sets `rowNumbers`. */
  first: i64 = 0;
  /** For a sink: names these rows, and is the same if they are sent again. */
  key: string = "";
  /** For an aggregate function: how many groups there are. */
  groups: i32 = 0;

  /** Points `columns` at a batch document. */
  static read(document: Bytes, columns: Column[]): Batch {
    const batch = new Batch();
    const decoder = new Decoder(document);
    const buffers = new BufferList();
    for (let left = decoder.map(); left > 0; left--) {
      const key = decoder.bytes();
      if (key.equals("buffers")) buffers.read(decoder);
      else if (key.equals("rows")) batch.rows = <i32>decoder.value().float;
      else if (key.equals("order")) batch.order = <i64>decoder.value().float;
      else if (key.equals("first")) batch.first = <i64>decoder.value().float;
      else if (key.equals("groups")) batch.groups = <i32>decoder.value().float;
      else if (key.equals("key")) batch.key = decoder.value().string;
      else decoder.value();
    }
    buffers.attach(columns, batch.rows);
    return batch;
  }
}

/** The columns that show memory of the call in progress. */
const attached: Column[] = [];

/** Empties every column, so that none can be read once its batch is gone. */
export function detachColumns(): void {
  while (attached.length) attached.pop().detach();
}

@final
export class BufferList extends Buffers {
  private buffers: Text[] = [];
  private taken: i32 = 0;

  read(decoder: Decoder): void {
    for (let left = decoder.list(); left > 0; left--) {
      const buffer = decoder.buffer();
      if (buffer) this.add(buffer);
    }
  }

  add(buffer: Bytes): void {
    this.buffers.push(buffer);
  }

  next(): Bytes {
    return this.buffers[this.taken++];
  }

  attach(columns: Column[], rows: i32): void {
    for (let index = 0; index < columns.length; index++) {
      columns[index].attach(this, rows);
      attached.push(columns[index]);
    }
  }
}
