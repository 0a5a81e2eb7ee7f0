// Joins ports without a mouse.
import type { Written } from "../../src/server/workbench/api.ts";
import { Chooser } from "../controls/choosers.tsx";
import { NameInput } from "../controls/text.tsx";
import { labelOf } from "../parts/text.tsx";
import { join, part, useSteps } from "../state/steps.ts";
import { AFTER, type Link, type Step } from "../state/wiring.ts";
import { listOf, textOf } from "../state/written.ts";
import { Section } from "./section.tsx";

const reference = ({ step, port }: Omit<Link, "input">): string => `${step}.${port}`;

export function Connections({ step }: { step: Step }) {
  const others = useSteps().filter(({ id }) => id !== step.id);
  const ports = others.flatMap(({ id, view }) =>
    (view?.outputs ?? []).map(({ name, process = false }) => ({ step: id, port: name, process })),
  );
  const declared = step.view?.inputs ?? [];
  const undeclared = step.links.filter(({ input }) => input !== AFTER && !declared.some(({ name }) => name === input));
  const inputs = [
    ...declared,
    ...undeclared.map(({ input }) => ({ name: input, process: false })),
    { name: AFTER, label: "Run after", process: true },
  ];

  const change = (input: string, value: Written): void => {
    const wanted = listOf(value).map(textOf);
    const joined = step.links.filter((link) => link.input === input);
    const added = ports.find(
      (port) => wanted.includes(reference(port)) && !joined.map(reference).includes(reference(port)),
    );
    if (added) void join(step.id, { input, step: added.step, port: added.port });
    else for (const link of joined) if (!wanted.includes(reference(link))) void part(step.id, link);
  };
  const first = ports.find(({ process }) => !process);

  return (
    <Section title="Connections">
      <div className="record plain">
        {inputs.map((input) => {
          const label = input.name === "in" ? "Input" : labelOf(input);
          return (
            <div key={input.name}>
              <span>{label}</span>
              <Chooser
                label={label}
                many={input.name === AFTER}
                value={step.links.filter((link) => link.input === input.name).map(reference)}
                choices={ports
                  .filter(({ process }) => process === (input.process ?? false))
                  .map((port) => ({ value: reference(port) }))}
                onChange={(value) => change(input.name, value)}
              />
            </div>
          );
        })}
        {step.use === "sql" && first && (
          <div>
            <span>New input</span>
            <NameInput
              label="New input"
              value=""
              placeholder="its name in the query"
              onChange={(input) => join(step.id, { input, step: first.step, port: first.port })}
            />
          </div>
        )}
      </div>
    </Section>
  );
}
