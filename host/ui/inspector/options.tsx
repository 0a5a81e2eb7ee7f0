// A step's keys besides its properties and ports.
import type { Property } from "../../src/contract/documents.ts";
import { WRITER } from "../../src/pipeline/plan/writer-options.ts";
import { KeyField } from "../controls/field.tsx";
import type { Step } from "../state/wiring.ts";
import { useInputColumns } from "./properties.tsx";
import { Section } from "./section.tsx";

const NAMES = { kind: "list", item: { kind: "text" } } as const;

const EVERY_STEP: Property[] = [
  {
    name: "on-error",
    kind: "choice",
    label: "On a rejected row",
    default: "stop",
    choices: [
      { value: "stop", label: "Stop the run" },
      { value: "discard", label: "Discard the row" },
    ],
    help: "Applies while no step reads `errors`.",
  },
  { name: "if", kind: "text", label: "Run only if", help: "Such as `typed.rejected > 10`." },
  { name: "untag", ...NAMES, help: "Tags and denials that its output no longer carries." },
];

const SINK: Property[] = [
  { name: "unmasked", ...NAMES, help: "Protected columns that it may take from an `errors` port." },
  { name: "writer", kind: "record", fields: WRITER },
];

export function Options({ step }: { step: Step }) {
  const inputs = useInputColumns(step);
  const keys = step.view?.kind === "sink" ? [...EVERY_STEP, ...SINK] : EVERY_STEP;
  return (
    <Section title="Options" closed={!keys.some(({ name }) => name in step.keys)}>
      {keys.map((property) => (
        <KeyField key={property.name} path={["steps", step.id]} property={property} hints={{ inputs }} />
      ))}
    </Section>
  );
}
