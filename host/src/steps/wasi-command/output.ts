import { statSync } from "node:fs";
import type { Field } from "../../batch/types.ts";
import { runError } from "../../support/errors.ts";
import type { Alignment } from "../read/alignment.ts";
import type { ParsedTable, ParserReader } from "../read/parser-reader.ts";
import type { Pass } from "../read/reader.ts";
import type { Actor, ActorContext, Turn } from "../step.ts";

interface Output {
  path: string;
  program: string;
  /** The step's columns, and how the output's must match them. JSON may leave out a key that is always null. */
  fields: Field[];
  matching: "all names" | "some names" | "position";
  reader: ParserReader;
  pass: Pass<ParsedTable>;
}

/** Once the program has ended, sends what it wrote to the parser. */
export class OutputReader implements Actor {
  constructor(
    private readonly output: Output,
    private readonly context: ActorContext,
  ) {}

  async finish(turn: Turn<Promise<void>>): Promise<void> {
    const { path, program, reader, pass } = this.output;
    const stats = statSync(path);
    if (stats.size === 0) return;
    const table = await reader.probe({ path, name: `output of ${program}`, stats });
    for await (const [parcel] of pass.parcels(table, this.align(table.columns), this.context))
      await turn.emit("out", parcel);
  }

  private align(written: Field[]): Alignment {
    const { fields, matching, program } = this.output;
    const places = fields.map(({ name }, index) =>
      matching === "position" ? index : written.findIndex((column) => column.name === name),
    );
    const found = places.filter((place) => written[place] !== undefined).length;
    if (found < written.length || (found < fields.length && matching !== "some names")) {
      const [got, expected] = [written, fields].map((columns) =>
        columns
          .map(({ name }) => name)
          .join(", ")
          .slice(0, 500),
      );
      const message = `${program} wrote the columns ${got}, where ${expected} were expected. List its columns under \`columns\`.`;
      throw runError("columns-differ", message);
    }
    return {
      wanted: written.map((_, index) => index),
      types: written.map(({ type }) => type),
      columns: fields.map(({ type }, index) => ({ type, from: places[index] < 0 ? undefined : places[index] })),
    };
  }
}
