import { useSteps } from "../state/steps.ts";
import { useStore } from "../state/store.ts";
import { PipelineForm } from "./pipeline-form.tsx";
import { StepForm } from "./step-form.tsx";

/** The selected step's form, or with none selected the pipeline's own. */
export function Inspector() {
  const selected = useStore((state) => state.selected);
  const step = useSteps().find(({ id }) => id === selected);
  return (
    <aside className="inspector" aria-label="Inspector">
      {step ? <StepForm key={step.id} step={step} /> : <PipelineForm />}
    </aside>
  );
}
