// A sink: the rows of each checkpoint become one JSON Lines file, which grows under a hidden name and is then renamed.
import { existsSync } from "node:fs";
import { appendFile, mkdir, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { defineSink } from "sluiceway";

/** @param {object} row */
const toLine = (row) => `${JSON.stringify(row, (_, value) => (typeof value === "bigint" ? `${value}` : value))}\n`;

/** @param {string} path */
async function sync(path) {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}

export const outbox = defineSink({
  description: "Puts rows into a folder, as files for another program to collect.",
  properties: { folder: { kind: "path", required: true, label: "Folder" } },
  configure: ({ properties: { folder } }) => ({
    async open({ id, lastCheckpoint, checkpoints }) {
      /** @param {number} number */
      const draft = (number) => join(folder, `.${id}-${number}`);
      let next = lastCheckpoint + 1;
      await mkdir(folder, { recursive: true });
      // What a crashed run wrote after its last checkpoint comes again.
      await rm(draft(next), { force: true });
      return {
        write: (batch) => appendFile(draft(next), batch.toRows().map(toLine).join("")),
        async checkpoint({ number }) {
          if (existsSync(draft(number))) await Promise.all([sync(draft(number)), sync(folder)]);
          next = number + 1;
          return number;
        },
        async commit(number) {
          // There is no draft if the checkpoint had no rows, or if it was committed just before a crash.
          if (!existsSync(draft(number))) return;
          await rename(draft(number), join(folder, `${id}-${String(number).padStart(9, "0")}.jsonl`));
          await sync(folder);
        },
        close: () => rm(draft(checkpoints ? next : 1), { force: true }),
      };
    },
  }),
});
