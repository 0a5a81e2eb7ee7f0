import { formatType, sameType } from "../../batch/schema.ts";
import type { Field } from "../../batch/types.ts";
import { matchColumns } from "../../step-api/alignment.ts";
import type { ColumnRef, InputField, OutputField } from "../../step-api/columns.ts";
import { prepareConversion } from "../../step-api/conversion.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import { plainField } from "../../step-api/outputs.ts";
import { commonSpelling } from "../../step-api/spelling.ts";
import type { StepContext, StepType } from "../../step-api/step.ts";
import { widen } from "../../step-api/widening.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import type { UnionSpec } from "./operator.ts";

const ERROR = "_error";
const NESTED = ["list", "struct", "map", "json"];

type Part = ColumnRef & { field: InputField };

export const union: StepType = {
  kind: "transform",
  manifest: hostManifest("union", "Gives the rows of all its inputs, with columns matched by name.", "Tables", {
    transform: { inputs: [{ name: "in", optional: true }] },
  }),
  open: { inputs: true },
  async configure({ inputs }) {
    const ports = Object.keys(inputs);
    if (ports.length === 0) throw usageError("input-missing", "it has no input. Add `from: [STEP, STEP]`.");
    const groups = groupByName(inputs);
    const areRejected = groups.at(-1)?.[0].field.name === ERROR;
    const fields = groups.map((parts) => unite(parts, areRejected));
    return {
      outputs: { out: fields },
      rejects: [],
      merges: true,
      parts({ live }) {
        const columns = groups.map((parts, at) => {
          const { name, type } = fields[at];
          return live.out?.[at] ? { name, type, from: new Map(parts.map(({ input, index }) => [input, index])) } : null;
        });
        return [{ operator: "union", spec: { columns } satisfies UnionSpec, mode: "stateless" }];
      },
    };
  },
};

/** The input columns behind each output column, in the order met, but with `_error` last. */
function groupByName(inputs: StepContext["inputs"]): Part[][] {
  const groups: Part[][] = [];
  for (const [input, fields] of Object.entries(inputs)) {
    const met = groups.map(([{ field }]) => field);
    matchColumns(met, fields).forEach((place = groups.length, index) => {
      groups[place] = [...(groups[place] ?? []), { input, index, field: fields[index] }];
    });
  }
  return groups.sort(([a], [b]) => Number(a.field.name === ERROR) - Number(b.field.name === ERROR));
}

function unite(parts: Part[], areRejected: boolean): OutputField {
  const [first] = parts;
  const { name } = first.field;
  const field = parts.map((part) => plainField(part.field)).reduce(common);
  const madeFrom = parts.map(({ input, index }) => ({ input, index }));
  for (const part of parts) checkConversion(part, field);
  const other = field.type.kind === "text" && parts.find((part) => spellingOf(part) !== spellingOf(first));
  if (other && !areRejected) {
    const message = `column "${name}" spells numbers and times differently in "${first.input}" and "${other.input}". Give it a type in each, under \`types\`.`;
    throw usageError("columns-differ", message);
  }
  const texts = parts.filter((part) => part.field.type.kind === "text");
  const spelling = commonSpelling((texts.length > 0 ? texts : parts).map((part) => part.field.spelling ?? {}));
  return {
    spelling,
    madeFrom,
    copies: madeFrom,
    ...field,
    ...(other && { untyped: undefined, numeric: undefined }),
    tags: undefined,
  };
}

/** A field that holds the values of both. */
function common(a: Field, b: Field): Field {
  if (sameType(a.type, b.type)) return { ...a, untyped: a.untyped && b.untyped, numeric: a.numeric && b.numeric };
  // Only a step that parses has `_error.record`, which comes last.
  if (a.name === ERROR && a.type.kind === "struct" && b.type.kind === "struct") {
    const [short, long] = [a.type.fields, b.type.fields].sort((x, y) => x.length - y.length);
    if (short.every(({ name, type }, at) => name === long[at].name && sameType(type, long[at].type)))
      return { ...a, type: { kind: "struct", fields: long } };
  }
  const isText = [a, b].some(({ untyped }) => untyped) && [a, b].every(({ type }) => !NESTED.includes(type.kind));
  return isText ? { name: a.name, type: { kind: "text" }, untyped: true } : widen(a, b);
}

/** Values that have a type are written as text in the plain way. */
function spellingOf({ field: { type, spelling = {} } }: Part): string {
  return JSON.stringify(type.kind === "text" ? [spelling.locale, spelling.timeZone, spelling.pattern] : Array(3));
}

function checkConversion({ input, field }: Part, { name, type }: Field): void {
  if (field.type.kind === "struct" && type.kind === "struct") return;
  try {
    prepareConversion({ name, from: field.type, to: type, options: {} }, true);
  } catch (error) {
    if (!(error instanceof SluicewayError)) throw error;
    const message = `column "${name}" is ${formatType(field.type)} in "${input}", which shares no type with the other inputs. Rename or cast it.`;
    throw usageError("columns-differ", message);
  }
}
