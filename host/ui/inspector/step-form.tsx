import { CircleHelp, Trash2, X } from "lucide-react";
import { NameInput } from "../controls/text.tsx";
import { IconButton } from "../parts/icon-button.tsx";
import { ProblemList } from "../parts/problem-list.tsx";
import { StepIcon } from "../parts/step-icon.tsx";
import { Plain, Prose } from "../parts/text.tsx";
import { useCatalog, useForm, useProblems } from "../state/queries.ts";
import { removeStep, renameStep } from "../state/steps.ts";
import { select } from "../state/store.ts";
import type { Step } from "../state/wiring.ts";
import { Connections } from "./connections.tsx";
import { Options } from "./options.tsx";
import { Properties, withStrays } from "./properties.tsx";
import { Settings } from "./settings.tsx";

export function StepForm({ step }: { step: Step }) {
  const entry = useCatalog()?.entries.find(({ use }) => use === step.use);
  const manifest = entry?.manifest;
  const form = useForm(step.id);
  const planned = useProblems().problems.filter((problem) => problem.step === step.id);

  // A step that cannot be planned has no live form, but its manifest still says what it takes.
  const declared =
    form.data?.properties ?? (form.error ? (Object.values(manifest?.kinds ?? {})[0]?.properties ?? []) : undefined);
  const properties = declared ? withStrays(declared, step) : [];
  const problems = [...(form.data?.problems ?? []), ...planned.filter(({ property }) => !property || !form.data)];
  const general = problems.filter(({ property }) => !properties.some(({ name }) => name === property));

  return (
    <>
      <header>
        <StepIcon use={step.use} manifest={manifest} />
        <NameInput
          label="Step name"
          value={step.id}
          onChange={(name) => renameStep(step.id, name.trim().replace(/\s+/g, "-"))}
        />
        {manifest?.help && (
          <a
            className="icon-button"
            href={manifest.help}
            target="_blank"
            rel="noreferrer"
            aria-label="Help"
            title={manifest.help}
          >
            <CircleHelp aria-hidden />
          </a>
        )}
        <IconButton icon={Trash2} label="Remove step" onClick={() => removeStep(step.id)} />
        <IconButton icon={X} label="Show the pipeline's parameters" onClick={() => select(undefined)} />
      </header>
      <div className="scroll">
        <div className="about">
          {manifest && (
            <p>
              <Prose>{manifest.description}</Prose>
            </p>
          )}
          <p className="muted">
            <Plain>
              {[
                manifest ? `${manifest.name} ${manifest.version}` : step.use,
                manifest?.author,
                entry && (entry.host ? "host step" : "sandboxed plugin"),
              ]
                .filter(Boolean)
                .join(" · ")}
            </Plain>
          </p>
          <ProblemList problems={general} />
        </div>
        <Properties step={step} properties={properties} problems={problems} />
        <Settings step={step} manifest={manifest} />
        <Connections step={step} />
        <Options step={step} />
      </div>
    </>
  );
}
