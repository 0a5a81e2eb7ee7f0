import { Trash2, Workflow } from "lucide-react";
import type { Property } from "../../src/contract/documents.ts";
import type { Written } from "../../src/server/workbench/api.ts";
import { isMapping } from "../../src/support/plain.ts";
import { Field, KeyField } from "../controls/field.tsx";
import { NameInput } from "../controls/text.tsx";
import { IconButton } from "../parts/icon-button.tsx";
import { ProblemList } from "../parts/problem-list.tsx";
import { Plain, Prose } from "../parts/text.tsx";
import { useProblems } from "../state/queries.ts";
import { edit, useStore } from "../state/store.ts";
import { listOf, mappingOf, textOf, valueAt } from "../state/written.ts";
import { Section } from "./section.tsx";

const DECLARATION: Property = {
  name: "declaration",
  label: "In the file",
  kind: "record",
  fields: [
    {
      name: "type",
      kind: "choice",
      default: "text",
      choices: ["text", "path", "number", "integer", "boolean"].map((value) => ({ value })),
    },
    { name: "default", kind: "text" },
    { name: "help", kind: "text" },
    { name: "choices", kind: "list", item: { kind: "text" } },
  ],
};

export function PipelineForm() {
  const params = mappingOf(useStore(({ now }) => valueAt(now.content, ["params"])));
  const { problems } = useProblems();
  const add = (name: string): void => {
    if (!Object.hasOwn(params, name)) void edit([{ path: ["params", name], value: "" }]);
  };
  return (
    <>
      <header>
        <span className="step-icon">
          <Workflow aria-hidden />
        </span>
        <h2>Pipeline</h2>
      </header>
      <div className="scroll">
        <div className="about">
          <KeyField path={[]} property={{ name: "description", kind: "text", long: true }} />
          <ProblemList problems={problems.filter(({ step }) => !step)} />
        </div>
        <Section title="Parameters">
          <p className="help">
            <Prose>{"Any property can use one as `${name}`, and a run can set it with `--param`."}</Prose>
          </p>
          {Object.entries(params).map(([name, written]) => (
            <Param key={name} name={name} written={written} />
          ))}
          <NameInput label="New parameter" value="" placeholder="Name a new parameter" onChange={add} />
        </Section>
      </div>
    </>
  );
}

function Param({ name, written }: { name: string; written: Written }) {
  const declared = isMapping(written) ? mappingOf(written) : { default: written };
  const tried = useStore(({ params }) => valueAt(params, [name]));
  const choices = listOf(declared.choices ?? null).map((value) => ({ value: textOf(value) }));
  const tryValue = async (value: Written): Promise<void> =>
    useStore.setState(({ params: { [name]: _, ...others } }) => ({
      params: value === null ? others : { ...others, [name]: textOf(value) },
    }));
  const remove = (): void => void tryValue(null).then(() => edit([{ path: ["params", name], value: null }]));
  const kind = choices.length > 0 ? ({ kind: "choice", choices } as const) : ({ kind: "text" } as const);
  return (
    <div className="param">
      <div className="row">
        <h3>
          <Plain>{name}</Plain>
        </h3>
        <IconButton icon={Trash2} label={`Remove parameter ${name}`} onClick={remove} />
      </div>
      <Field
        property={{ ...kind, name, label: "Value to try", default: textOf(declared.default) || undefined }}
        value={tried}
        send={tryValue}
      />
      <Section title="Declaration" closed={written !== ""}>
        <Field
          property={DECLARATION}
          value={declared}
          send={(value) => edit([{ path: ["params", name], value: value ?? "" }], `params.${name}`)}
        />
      </Section>
    </div>
  );
}
