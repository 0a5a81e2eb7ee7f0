// Whole files as rows: the plugin streams each file through a handle that is good for that file only.
import { Int32Column, Int64Builder, Mode, plugin, Transform, transform, Writer } from "sluiceway/sdk";
import { File, Log } from "sluiceway/sdk/capabilities";

plugin({ name: "checksum", version: "1.0.0", description: "Works out the CRC-32 of each file." });

const step = transform<Checksum>(Mode.Stateless);
const column = step.column("column", "The files.").default("file");

class Checksum extends Transform {
  files: Int32Column = step.input.file(column.value);
  sums: Int64Builder = step.output.int64("crc32");
  piece: Writer = new Writer();

  row(row: i32): void {
    if (this.files.isNull(row)) return;
    const file = File.lent(this.files.get(row));
    let sum = u32.MAX_VALUE;
    while (file.readInto(this.piece.clear()) > 0) {
      for (let at = 0; at < this.piece.length; at++) {
        sum ^= this.piece.byteAt(at);
        for (let bit = 0; bit < 8; bit++) sum = (sum >> 1) ^ (sum & 1 ? 0xedb88320 : 0);
      }
      Log.count("bytes", this.piece.length);
    }
    file.close();
    this.sums.set(row, ~sum);
  }
}
