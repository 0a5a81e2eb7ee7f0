// Whole files as rows: the plugin streams each file through a handle that is good for that file only.
import { Int32Column, Int64Builder, Mode, plugin, Transform, transform, Writer } from "sluiceway/sdk";
import { File, Log } from "sluiceway/sdk/capabilities";

plugin({ name: "checksum", version: "1.0.0", description: "Works out the CRC-32 and counts the lines of each file." });

const step = transform<Checksum>(Mode.Stateless);
const column = step.column("column", "The files.").default("file");
const facts = step.choices("facts", "The columns to add.", ["crc32", "lines"]).default(["crc32"]);

class Checksum extends Transform {
  files: Int32Column = step.input.file(column.value);
  results: Int64Builder[] = facts.value.map<Int64Builder>((name: string) => step.output.int64(name));
  piece: Writer = new Writer();

  row(row: i32): void {
    if (this.files.isNull(row)) return;
    const file = File.lent(this.files.get(row));
    let sum = u32.MAX_VALUE;
    let lines: i64 = 0;
    while (file.readInto(this.piece.clear()) > 0) {
      for (let at = 0; at < this.piece.length; at++) {
        lines += i64(this.piece.byteAt(at) === 0x0a);
        sum ^= this.piece.byteAt(at);
        for (let bit = 0; bit < 8; bit++) sum = (sum >> 1) ^ (sum & 1 ? 0xedb88320 : 0);
      }
      Log.count("bytes", this.piece.length);
    }
    file.close();
    for (let index = 0; index < this.results.length; index++) {
      this.results[index].set(row, facts.value[index] === "lines" ? lines : <i64>~sum);
    }
  }
}
