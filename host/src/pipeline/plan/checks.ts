// What can be judged only once every step is configured.
import { deniesColumn, unmatchedColumnRules } from "../../grants/index.ts";
import { columnFacts } from "../../steps/plugin/access.ts";
import { realPath } from "../../steps/read/listing.ts";
import type { Problem } from "../../support/errors.ts";
import { shownPath } from "../../support/files.ts";
import { suggest } from "../../support/nearest.ts";
import type { Definition } from "../definition.ts";
import { inputFields, type PlannedField, type PlannedStep, streamedInputs, withUpstream } from "./planned.ts";
import { ERRORS } from "./ports.ts";

type Refuse = (step: PlannedStep, key: string[], code: string, message: string) => void;

/** Also marks the columns that no message may quote. */
export function checkWhole(definition: Definition, steps: PlannedStep[], follow: boolean | undefined): Problem[] {
  const problems: Problem[] = [];
  const refuse: Refuse = (step, key, code, message) => {
    problems.push({ code, category: "usage", message, ...definition.locate("steps", step.id, ...key) });
  };
  const guarded = protectedColumns(steps);
  markSensitive(steps, guarded);
  checkProtection(steps, guarded, refuse);
  checkFiles(definition, steps, refuse);
  checkEndless(steps, follow, refuse);
  checkStreams(steps, refuse);
  if (steps.every(({ complete }) => complete)) checkOutputsRead(steps, refuse);
  // Where a step is missing, so are the columns and plugins that rules and settings may be for.
  if (definition.problems.length > 0 || !steps.every(({ complete }) => complete)) return problems;
  return [...problems, ...checkRules(steps), ...checkSettings(definition, steps)];
}

function checkOutputsRead(steps: PlannedStep[], refuse: Refuse): void {
  const read = new Set(
    steps.flatMap(({ inputs }) => Object.values(inputs).map(({ step, port }) => `${step.id}.${port}`)),
  );
  for (const step of steps) {
    for (const { name, optional, process } of step.outputPorts) {
      const port = `${step.id}.${name}`;
      if (optional || process || name === "out" || read.has(port)) continue;
      refuse(step, [], "output-unread", `nothing reads output "${name}". Add a step with \`from: ${port}\`.`);
    }
  }
}

function checkStreams(steps: PlannedStep[], refuse: Refuse): void {
  const readers = new Map<string, string>();
  for (const step of steps) {
    const { consumes } = step.configured;
    if (consumes === undefined) continue;
    const other = readers.get(consumes);
    const message = `step "${other}" uses up ${consumes}. Take its rows with \`from: ${other}\`.`;
    if (other) refuse(step, ["with", "path"], "same-input", message);
    else readers.set(consumes, step.id);
  }
}

/** The name of each protected column, by the identities that hold its values. */
function protectedColumns(steps: PlannedStep[]): Map<string, string> {
  return new Map(
    steps.flatMap((step) =>
      (step.configured.protects ?? []).flatMap(({ input, index }) => {
        const { holds, name } = inputFields(step)[input][index];
        return holds.map((identity) => [identity, name] as const);
      }),
    ),
  );
}

function markSensitive(steps: PlannedStep[], guarded: Map<string, string>): void {
  const grants = steps
    .flatMap(({ plugins }) => plugins?.configured.map(({ grant }) => grant) ?? [])
    .filter(({ columns }) => columns);
  const judge = (field: PlannedField): boolean =>
    guarded.has(field.source) ||
    field.lineage.some((identity) => guarded.has(identity)) ||
    field.tags?.some((tag) => tag.toLowerCase() === "pii") === true ||
    grants.some((grant) => deniesColumn(grant, columnFacts(field)));
  const judged = new Map<PlannedField, boolean>();
  const isSensitive = (field: PlannedField): boolean => {
    if (!judged.has(field)) judged.set(field, judge(field));
    return judged.get(field) === true;
  };
  const fieldsAt = (step: PlannedStep): PlannedField[] => [
    ...Object.values(inputFields(step)).flat(),
    ...(step.outputs[ERRORS] ?? []),
  ];
  // A column that a later step tags or renames into a denial has the same values from the start.
  const identities = new Set(
    steps
      .flatMap((step) => [...fieldsAt(step), ...Object.values(step.outputs).flat()])
      .filter((field) => field.name !== "_error" && isSensitive(field))
      .flatMap(({ holds }) => holds),
  );
  for (const step of steps) {
    step.sensitive = fieldsAt(step)
      .filter((field) => isSensitive(field) || identities.has(field.source))
      .map(({ name }) => name);
  }
}

function checkProtection(steps: PlannedStep[], guarded: Map<string, string>, refuse: Refuse): void {
  const sinks = steps.filter(({ kind, complete }) => kind === "sink" && complete);
  const taken = (step: PlannedStep): PlannedField[] =>
    Object.entries(inputFields(step)).flatMap(([input, fields]) =>
      (step.configured.needs?.[input] ?? []).map((index) => fields[index]),
    );
  // What is made from a protected column, such as a card's network, is no secret if the pipeline delivers it anyway.
  const delivered = new Set(sinks.flatMap(taken).flatMap(({ rejected, holds }) => (rejected ? [] : holds)));
  for (const step of sinks) {
    const allowed = new Set(step.definition.unmasked.map((name) => name.trim().toLowerCase()));
    const unallowed = (identities: string[]): string[] =>
      identities.flatMap((identity) => guarded.get(identity) ?? []).filter((name) => !allowed.has(name.toLowerCase()));
    const leaks = new Set<string>();
    for (const { rejected, name, source, holds, shows = [] } of taken(step)) {
      if (!rejected || allowed.has(name.toLowerCase())) continue;
      const held = unallowed(holds);
      for (const each of held) leaks.add(each);
      if (held.length === 0 && !delivered.has(source) && unallowed(shows).length > 0) leaks.add(name);
    }
    if (leaks.size === 0) continue;
    const names = [...leaks].join(", ");
    const advice = `Protect it before the step that rejects rows, or say \`unmasked: [${names}]\` on this step.`;
    refuse(step, ["from"], "unprotected-column", `rejected rows would bring ${names} here unprotected. ${advice}`);
  }
}

function checkFiles(definition: Definition, steps: PlannedStep[], refuse: Refuse): void {
  const read = inputPaths(definition, steps);
  const written = new Map<string, string>();
  for (const step of steps) {
    for (const path of step.configured.writes ?? []) {
      const real = realPath(path);
      const other = written.get(real);
      written.set(real, step.id);
      const key = ["with", "path"];
      if (read.has(real))
        refuse(
          step,
          key,
          "overwrites-input",
          `this run reads ${shownPath(path)}, so it will not overwrite it. Write to another file.`,
        );
      else if (other && !real.startsWith("/dev/"))
        refuse(step, key, "same-output", `step "${other}" writes there too. Give each its own file.`);
      else if (steps.some(({ configured }) => configured.watches?.(path))) {
        refuse(
          step,
          key,
          "overwrites-input",
          "this run would read its own output from the folder that it follows. Write somewhere else.",
        );
      }
    }
  }
}

/** The real paths of all that a run reads. */
export function inputPaths(definition: Definition, steps: PlannedStep[]): Set<string> {
  const plugins = steps.flatMap((step) => step.plugins?.configured.flatMap(({ loaded }) => loaded.path ?? []) ?? []);
  const paths = [
    ...(definition.file ? [definition.file] : []),
    ...plugins,
    ...steps.flatMap(({ configured }) => configured.reads ?? []),
  ];
  return new Set(paths.map(realPath));
}

/** `follow` is undefined where it is not known how the pipeline will be run. */
function checkEndless(steps: PlannedStep[], follow: boolean | undefined, refuse: Refuse): void {
  const endless = (step: PlannedStep): PlannedStep | undefined =>
    withUpstream([step]).find(({ configured }) => configured.endless);
  if (!steps.some(({ configured }) => configured.endless)) return;
  for (const step of steps) {
    if (step.configured.endless && follow === false)
      refuse(step, [], "endless", "this source never ends. Run with --follow, or give it a limit.");
    const streamed = streamedInputs(step);
    const { blocking, gather, merges } = step.configured;
    const rejoins = merges && new Set(Object.values(step.inputs).map((link) => rootOf(link.step))).size === 1;
    const waitsForAll = (port: string): boolean =>
      !rejoins && (port !== streamed[0] || blocking === true || gather?.[port] !== undefined || streamed.length > 1);
    const gated = step.triggers.length > 0 || step.definition.condition !== undefined;
    const awaited = [
      ...Object.entries(step.inputs).flatMap(([port, link]) => (waitsForAll(port) || gated ? [link.step] : [])),
      ...step.triggers.flatMap((trigger) => (trigger.on === "done" ? [trigger.step] : [])),
    ];
    const source = awaited.map(endless).find(Boolean);
    if (source)
      refuse(
        step,
        [],
        "needs-all-input",
        `it must wait for the end of "${source.id}", which never ends. ${merges ? "Give each source its own sink" : "Remove it"}, or run on bounded input.`,
      );
  }
}

/** The step at which the rows that stream through this one begin. */
function rootOf(step: PlannedStep): PlannedStep {
  const [input] = streamedInputs(step);
  return input === undefined ? step : rootOf(step.inputs[input].step);
}

/** A rule is about a plugin, so it has to match in only one of the steps that use it. */
function checkRules(steps: PlannedStep[]): Problem[] {
  const plugins = steps.flatMap((step) => step.plugins?.configured ?? []).filter(({ grant }) => grant.columns);
  return [...new Set(plugins.map(({ grant }) => grant.use))].flatMap((use) => {
    const uses = plugins.filter(({ grant }) => grant.use === use);
    return unmatchedColumnRules(
      uses[0].grant,
      uses.flatMap(({ offered }) => offered.map(columnFacts)),
    );
  });
}

function checkSettings(definition: Definition, steps: PlannedStep[]): Problem[] {
  const used = steps.flatMap((step) => [
    step.definition.use,
    ...(step.plugins?.configured.map(({ loaded }) => loaded.use) ?? []),
  ]);
  return Object.keys(definition.settings)
    .filter((use) => !used.includes(use))
    .map((use) => ({
      code: "unused-settings",
      category: "usage",
      message: `no step uses "${use}". ${suggest(use, [...new Set(used)])}`,
      ...definition.locate("settings", use),
    }));
}
