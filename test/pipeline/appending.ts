import { Batch } from "../../host/src/index.ts";

/** A sink that appends as a database does: rows count once their checkpoint is stored. `rows` has their first values. */
export function appendingSink() {
  const rows = [];
  const configure = async ({ inputs }) => ({
    needs: { in: inputs.in.map((_, index) => index) },
    parts: () => [
      {
        actor() {
          const held = [];
          const deliver = async () => void rows.push(...held.splice(0));
          return {
            process: (batch) =>
              void held.push(...new Batch(inputs.in, batch).toRows().map((row) => String(Object.values(row)[0]))),
            checkpointed: deliver,
            commit: deliver,
          };
        },
      },
    ],
  });
  return { rows, steps: { append: { kind: "sink", manifest: { kinds: { sink: {} } }, configure } } };
}
