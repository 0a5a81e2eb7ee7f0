import { hostManifest } from "./host-manifest.ts";
import { carried } from "./outputs.ts";
import type { StepIssue, StepType } from "./step.ts";
import { applyTypes, castPart, labelFields, SPELLING, TAGS, TYPES } from "./typing.ts";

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
    const typing = await applyTypes(fields, properties, () => inferTypes("in"));
    return {
      issues: [...issues, ...typing.issues],
      outputs: { out: typing.fields },
      needs: { in: typing.casts.map(({ index }) => index) },
      parts: (usage) => [castPart(typing, usage)],
    };
  },
};
