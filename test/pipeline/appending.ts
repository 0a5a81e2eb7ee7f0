import { defineSink } from "../../host/src/index.ts";

/** A sink that appends as a database does: rows count once their checkpoint is stored. `rows` has their first values. */
export function appendingSink() {
  const rows = [];
  const open = () => {
    const held = [];
    return {
      write: (batch) => void held.push(...batch.toRows().map((row) => String(Object.values(row)[0]))),
      checkpoint() {},
      commit: () => rows.push(...held.splice(0)),
    };
  };
  return { rows, steps: { append: defineSink({ description: "", configure: () => ({ open }) }) } };
}
