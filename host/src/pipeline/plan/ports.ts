import type { Port } from "../../contract/documents.ts";
import { suggest } from "../../support/nearest.ts";
import type { PortRef } from "../definition.ts";
import type { PlannedStep } from "./planned.ts";

export const ERRORS = "errors";
const PROCESS_PORTS: Port[] = [
  { name: "done", label: "Done", process: true },
  { name: "failed", label: "Failed", process: true },
];

export type Report = (key: string[], code: string, message: string) => void;

/** The outputs that every step has besides its own. */
export function withHostPorts(own: readonly Port[]): Port[] {
  return [...own, { name: ERRORS, label: "Rejected rows", optional: true }, ...PROCESS_PORTS];
}

/** Joins a step's ports to the steps before it. False when one of those cannot be used, whether or not that is news. */
export function connect(step: PlannedStep, earlier: ReadonlyMap<string, PlannedStep>, report: Report): boolean {
  const { from, above, after, condition } = step.definition;
  const known = step.inputPorts.map(({ name }) => name);
  const first =
    step.inputPorts.find((port) => !port.process) ??
    step.inputPorts[0] ??
    (step.type?.open?.inputs ? { name: "in" } : undefined);
  let usable = true;
  const refuse: Report = (...problem) => {
    report(...problem);
    usable = false;
  };

  const join = (input: Port, ref: PortRef, key: string[]): void => {
    const source = earlier.get(ref.step);
    if (!source?.type) {
      usable = false;
      return;
    }
    const output = outputOf(source, ref, input.process === true, (code, message) => refuse(key, code, message));
    if (!output) return;
    if (input.process) step.triggers.push({ step: source, on: output.name === "failed" ? "failed" : "done" });
    else step.inputs[input.name] = { step: source, port: output.name };
    usable &&= input.process === true || source.complete;
  };

  if (from && "inputs" in from) {
    const unknown = Object.keys(from.inputs).filter((name) => !known.includes(name));
    for (const port of [...step.inputPorts, ...unknown.map((name) => ({ name }))]) {
      const key = ["from", port.name];
      if (!Object.hasOwn(from.inputs, port.name)) continue;
      if (known.includes(port.name) || step.type?.open?.inputs) join(port, from.inputs[port.name], key);
      else refuse(key, "unknown-port", `there is no input "${port.name}". ${suggest(port.name, known)}`);
    }
  } else if (from) {
    if (first) join(first, from, ["from"]);
    else
      refuse(
        ["from"],
        "unknown-port",
        `${step.definition.use} takes no input. To run it after another step, use \`after\`.`,
      );
  } else if (first && above && !(first.process && (after.length > 0 || condition)) && step.kind !== "source") {
    join(first, { step: above }, []);
  }
  const trigger = { name: "after", process: true };
  for (const ref of after) join(trigger, ref, ["after"]);
  for (const id of condition?.steps ?? [])
    if (!after.some((ref) => ref.step === id)) join(trigger, { step: id }, ["if"]);
  return usable && requireInputs(step, report);
}

export function requireInputs(step: PlannedStep, report: Report): boolean {
  const missing = step.inputPorts.filter(
    ({ name, optional, process }) => !optional && !process && !Object.hasOwn(step.inputs, name),
  );
  for (const { name } of missing) {
    const example = step.inputPorts.length > 1 ? `from: { ${name}: STEP }` : "from: STEP";
    report(["from"], "input-missing", `input "${name}" is not connected. Add \`${example}\`.`);
  }
  return missing.length === 0;
}

function outputOf(
  source: PlannedStep,
  ref: PortRef,
  process: boolean,
  refuse: (code: string, message: string) => void,
): Port | undefined {
  const name = ref.port ?? (process ? "done" : source.outputPorts.find((port) => !port.process)?.name);
  const port = source.outputPorts.find((one) => one.name === name);
  if (ref.port === undefined && name === ERRORS) {
    refuse("no-output", `step "${source.id}" gives no rows. Name the step to read with \`from\`.`);
  } else if (!port) {
    const names = source.outputPorts.map((one) => one.name);
    refuse("unknown-port", `step "${source.id}" has no output "${name}". ${suggest(name ?? "", names)}`);
  } else if ((port.process === true) !== process) {
    const [kind, advice] = port.process
      ? ["order and no rows", "Use it under `after`"]
      : ["rows, not order", "Use it under `from`"];
    refuse("port-mismatch", `"${source.id}.${name}" carries ${kind}. ${advice}.`);
  } else return port;
  return undefined;
}
