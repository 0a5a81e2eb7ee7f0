import type { StepIssue } from "../step-api/configured.ts";
import { hostManifest } from "../step-api/host-manifest.ts";
import { carried } from "../step-api/outputs.ts";
import type { StepType } from "../step-api/step.ts";
import { applyTypes, castPart, labelFields, SPELLING, TAGS, TYPES } from "../step-api/typing.ts";
import { usageError } from "../support/errors.ts";

export const cast: StepType = {
  kind: "transform",
  manifest: hostManifest(
    "cast",
    "Gives columns types. A row with a value that does not convert is rejected.",
    "Columns",
    {
      transform: { properties: [TYPES, ...SPELLING, TAGS] },
    },
  ),
  async configure({ inputs, properties, inferTypes }) {
    const issues: StepIssue[] = [];
    const fields = labelFields(carried("in", inputs.in), properties, issues);
    const typing = await applyTypes(fields, properties, async () => {
      const types = await inferTypes("in");
      if (types.length > 0 || !fields.some(({ untyped }) => untyped)) return types;
      const message = "these rows cannot be read twice. Put `types: infer` on the `read`, or name each column's type.";
      throw usageError("cannot-infer", message, { property: "types" });
    });
    return {
      issues: [...issues, ...typing.issues],
      outputs: { out: typing.fields.map((field) => ({ ...field, copies: field.madeFrom })) },
      needs: { in: typing.casts.map(({ index }) => index) },
      idempotent: true,
      parts: (usage) => [castPart(typing, usage)],
    };
  },
};
