import type { Field } from "../../batch/types.ts";
import type { Actor, ActorContext } from "../../step-api/actor.ts";
import type { Alignment } from "../../step-api/alignment.ts";
import type { Emitter } from "../../step-api/payload.ts";
import { localObject } from "../../store/local-object.ts";
import { runError } from "../../support/errors.ts";
import type { ParsedTable, ParserReader } from "../read/parser-reader.ts";
import type { Pass } from "../read/reader.ts";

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

  async finish(emitter: Emitter<Promise<void>>): Promise<void> {
    const { path, program, reader, pass } = this.output;
    const written = localObject(path, `output of ${program}`);
    if (written.size === 0) return;
    const table = await reader.probe(written);
    for await (const [payload] of pass.payloads(table, this.align(table.columns), this.context))
      await emitter.emit("out", payload);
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
