// What can be judged only once every step is configured.

import { unmatchedColumnRules } from "../../grants/index.ts";
import { columnFacts } from "../../plugin-adapter/setup.ts";
import { realPath } from "../../store/listing.ts";
import { withoutValues } from "../../store/partition-names.ts";
import type { Problem } from "../../support/errors.ts";
import { shownPath } from "../../support/files.ts";
import { suggest } from "../../support/nearest.ts";
import type { Definition } from "../definition.ts";
import { hiddenColumns, takenBy } from "./hidden.ts";
import { knownHiddenKeys, withoutHiddenFolders } from "./hidden-folders.ts";
import { findLeaks, markSensitive, withoutHeadlessNames } from "./leaks.ts";
import { isFileSink, type PlannedStep, streamedInputs, withUpstream } from "./planned.ts";
import { markChanges } from "./retried.ts";
import { unnamedProblems } from "./unnamed.ts";

type Refuse = (step: PlannedStep, key: string[], code: string, message: string) => void;

/** Also marks the columns that no message may quote. */
export function checkWhole(
  definition: Definition,
  steps: PlannedStep[],
  { follow, realTime }: { follow?: boolean; realTime?: boolean },
): Problem[] {
  const problems: Problem[] = [];
  const refuse: Refuse = (step, key, code, message) => {
    problems.push({ code, category: "usage", message, ...definition.locate("steps", step.id, ...key) });
  };
  const hidden = hiddenColumns(steps);
  markSensitive(steps, hidden);
  markChanges(steps);
  refuseUnnamed(definition, steps, hidden);
  for (const step of steps) step.problems = withoutHeadlessNames(step.problems, hidden);
  const keys = knownHiddenKeys(definition, steps);
  // A following run sets aside the file that a problem names, and hides its folders afterwards.
  if (!follow) for (const step of steps) step.problems = step.problems.map((one) => withoutHiddenFolders(one, keys));
  for (const [sink, message] of findLeaks(steps, hidden)) {
    // In real time rejected rows go back to the caller, and their file is not written.
    const isUnused = realTime && isFileSink(sink) && takenBy(sink).every(({ rejected }) => rejected);
    if (!isUnused) refuse(sink, ["from"], "unprotected-column", withoutValues(message, keys));
  }
  checkFiles(definition, steps, refuse);
  checkEndless(steps, follow, refuse);
  checkStreams(steps, refuse);
  if (steps.every(({ complete }) => complete)) checkOutputsRead(steps, refuse);
  // Where a step is missing, so are the columns and plugins that rules and settings may be for.
  if (definition.problems.length > 0 || !steps.every(({ complete }) => complete)) return problems;
  return [...problems, ...checkRules(steps), ...checkSettings(definition, steps)];
}

/** These are the step's own problems, so that no preview and no pass that infers types runs it. */
export function refuseUnnamed(definition: Definition, steps: PlannedStep[], hidden = hiddenColumns(steps)): void {
  for (const step of steps)
    for (const problem of unnamedProblems(step, hidden))
      step.problems.push({ ...problem, ...definition.locate("steps", step.id) });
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
