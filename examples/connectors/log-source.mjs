// A source: the lines of a file that only grows. Its position is a byte offset and a line number.
import { open } from "node:fs/promises";
import { defineSource } from "sluiceway";

export const log = defineSource({
  description: "Reads the lines of a log file.",
  properties: {
    path: { kind: "path", required: true, label: "File" },
    poll: { kind: "number", default: 0.5, min: 0, keepsPosition: true, help: "Seconds between looks, with --follow." },
  },
  configure: ({ properties: { path, poll } }) => ({
    columns: { line: "int32", text: "text" },
    incremental: true,
    pollInterval: poll * 1000,

    /** @param {import("sluiceway").SourceContext<{ offset: number, line: number }>} context */
    async open({ position, batchBytes }) {
      let { offset, line } = position ?? { offset: 0, line: 0 };
      const file = await open(path);
      return {
        async read() {
          const left = (await file.stat()).size - offset;
          if (left < 0) throw new Error(`${path} is shorter than what has been read of it. Start over with --reset.`);
          for (let size = batchBytes; ; size *= 2) {
            const { buffer } = await file.read(Buffer.alloc(Math.min(size, left)), { position: offset });
            const end = buffer.lastIndexOf("\n");
            if (end >= 0) {
              offset += end + 1;
              const lines = buffer.toString("utf8", 0, end).split("\n");
              return lines.map((text) => ({ line: ++line, text: text.replace(/\r$/, "") }));
            }
            // A last line with no line end is still being written.
            if (size >= left) return undefined;
          }
        },
        checkpoint: () => ({ offset, line }),
        close: () => file.close(),
      };
    },
  }),
});
