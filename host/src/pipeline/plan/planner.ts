import { GivenSecret } from "../../capabilities/broker/given-secrets.ts";
import type { Property } from "../../contract/documents.ts";
import { MOST_COLUMNS } from "../../contract/parts.ts";
import { PluginAccess } from "../../plugin-adapter/access.ts";
import type { PluginStepContext, PluginStepType } from "../../plugin-adapter/context.ts";
import type { LoadedPlugin } from "../../plugin-adapter/loader.ts";
import { pluginStep } from "../../plugin-adapter/step.ts";
import { HOST_STEPS } from "../../registry/steps.ts";
import type { Part, StepIssue } from "../../step-api/configured.ts";
import { inputPorts, outputPorts } from "../../step-api/outputs.ts";
import type { Payload } from "../../step-api/payload.ts";
import { checkProperties } from "../../step-api/properties/index.ts";
import { type Problem, SluicewayError } from "../../support/errors.ts";
import type { Definition, StepDefinition } from "../definition.ts";
import type { PipelineContext } from "../pipeline-context.ts";
import { checkWhole, refuseUnnamed } from "./checks.ts";
import { traceOutputs } from "./lineage.ts";
import { inputFields, type Link, type Plan, type PlannedStep, unplanned, withUpstream } from "./planned.ts";
import { connect, type Report, requireInputs, withHostPorts } from "./ports.ts";
import { unnamedColumns } from "./unnamed.ts";
import { readWriter } from "./writer.ts";

/** The pipeline may be right, and its input or server not there. */
const ABSENT = /^(file-not-found|permission-denied|io-error|.*-connection)$/;

export interface PlanOptions {
  purpose: PluginStepContext["purpose"];
  follow?: boolean;
  catchUp?: boolean;
  followed?: PluginStepContext["followed"];
  store?: PluginStepContext["store"];
  /** Step types to use in place of what these steps say, by step. */
  standIns?: Record<string, PluginStepType>;
  /** Trusted step types besides those that ship, by `use`. */
  steps?: Record<string, PluginStepType>;
  /** With purpose `form`: the step whose form is wanted. */
  formOf?: string;
  /** The plan is a session's. */
  realTime?: boolean;
}

/** Reads rows for a step that must see its data to know its columns. That takes the engine, which builds on plans. */
export interface Scanner {
  scan(step: string, parts: Part[], each: (payload: Payload) => void): Promise<void>;
  inferTypes(
    link: Link,
    purpose: PlanOptions["purpose"],
    only?: readonly number[],
  ): ReturnType<PluginStepContext["inferTypes"]>;
}

/** Configures every step in turn, and so works out all schemas and finds all problems before a row moves. */
export async function planPipeline(
  definition: Definition,
  pipelineContext: PipelineContext,
  options: PlanOptions & { scanner: Scanner },
): Promise<Plan> {
  const planned = new Map<string, PlannedStep>();
  for (const each of definition.steps) {
    pipelineContext.signal.throwIfAborted();
    planned.set(each.id, await new StepPlanner(each, definition, pipelineContext, options).plan(planned));
  }
  const steps = [...planned.values()];
  const follow = options.purpose === "run" ? options.follow === true : undefined;
  const whole = checkWhole(definition, steps, { follow, realTime: options.realTime });
  for (const { id, hidden } of steps) if (hidden?.length) pipelineContext.broker.markSeesHidden(id);
  const all = [...definition.problems, ...steps.flatMap((step) => step.problems), ...whole];
  const problems = new Map(
    all.map((problem) => pipelineContext.redact(problem)).map((problem) => [JSON.stringify(problem), problem]),
  );
  return { definition, steps, problems: [...problems.values()] };
}

class StepPlanner {
  private readonly step: PlannedStep;
  private readonly plugins: PluginAccess;
  /** The plugin that the step is, unless it is a host step. */
  private loaded?: LoadedPlugin;

  constructor(
    own: StepDefinition,
    private readonly definition: Definition,
    private readonly pipelineContext: PipelineContext,
    private readonly options: PlanOptions & { scanner: Scanner },
    /** It is planned ahead of its turn, and reads no data. */
    private readonly ahead = false,
  ) {
    this.plugins = pipelineContext.own(
      new PluginAccess(pipelineContext.pluginScope(options.purpose, options.formOf === own.id), own.id),
    );
    this.step = { ...unplanned(own), plugins: this.plugins };
  }

  async plan(earlier: ReadonlyMap<string, PlannedStep>): Promise<PlannedStep> {
    const { step } = this;
    try {
      const type = await this.findType();
      const role = type.manifest.kinds[type.kind] ?? {};
      Object.assign(step, {
        type,
        kind: type.kind,
        inputPorts: inputPorts(type.kind, role),
        outputPorts: withHostPorts(outputPorts(type.kind, role)),
      });
      const connected = connect(step, earlier, this.report);
      if (!this.ahead || type.kind !== "source") await this.configure(type, role.properties ?? [], connected, earlier);
    } catch (error) {
      if (!(error instanceof SluicewayError) || error.code === "cancelled") throw error;
      step.problems.push(...error.problems.map((problem) => this.placed(problem)));
    }
    // A session opens before it has the columns to configure a plugin with, and what its manifest lacks is known then.
    if (this.options.realTime && this.loaded && this.plugins.configured.length === 0)
      this.plugins.problems.push(...this.plugins.lacking(this.loaded));
    for (const problem of this.plugins.problems) {
      const { code, category, property } = problem;
      const use = this.plugins.configured.find(({ loaded }) => loaded.manifest.settings?.length)?.loaded.use;
      const isSetting =
        category === "usage" && property && use && code.includes("setting") && this.definition.settings[use];
      const place = isSetting ? this.definition.locate("settings", use, property) : this.locate([]);
      step.problems.push(problem.file ? problem : { ...problem, ...place, property: undefined });
    }
    return step;
  }

  private async findType(): Promise<PluginStepType> {
    const { id, use, from, above } = this.step.definition;
    if (this.options.standIns && Object.hasOwn(this.options.standIns, id)) return this.options.standIns[id];
    if (this.options.steps && Object.hasOwn(this.options.steps, use)) return this.options.steps[use];
    if (Object.hasOwn(HOST_STEPS, use)) return HOST_STEPS[use]();
    this.loaded = await this.plugins.load(use);
    return pluginStep(this.loaded, from !== undefined || above !== undefined);
  }

  private async configure(
    type: PluginStepType,
    declared: Property[],
    connected: boolean,
    earlier: ReadonlyMap<string, PlannedStep>,
  ): Promise<void> {
    const { step, pipelineContext, options } = this;
    const { folder } = this.definition;
    const { confine } = pipelineContext.hostContext.capabilities;
    const inputs = connected ? inputFields(step) : {};
    const form = options.formOf === step.id;
    // Without its input a step cannot be configured, but what is wrong with its other properties can be said now.
    const checked = checkProperties(declared, step.definition.with, {
      inputs,
      folder,
      confine,
      form: !connected,
      allowOthers: type.open?.properties,
    });
    const written = step.definition.writer && readWriter(step.definition.writer, inputs);
    this.addIssues(checked.issues, "with");
    if (written && type.kind !== "sink") this.report(["writer"], "bad-writer", "only a sink takes `writer` options.");
    else if (written && connected) this.addIssues(written.issues, "writer");
    // A plugin's form is live while properties are still missing; a host step's is all in its manifest.
    const askAnyway = form && !Object.hasOwn({ ...HOST_STEPS, ...options.steps }, step.definition.use);
    if ((!connected || step.problems.length > 0) && !askAnyway) return;

    const secrets = this.loaded ? {} : await this.fetchSecrets(checked.values);
    const configured = await type.configure({
      id: step.id,
      properties: checked.values,
      otherProperties: checked.others,
      params: this.definition.typedParams ?? {},
      namedColumns: checked.columns,
      inputs,
      writer: written?.writer,
      folder,
      confine,
      purpose: options.purpose,
      retries: pipelineContext.hostContext.retries,
      follow: options.follow === true,
      catchUp: options.catchUp === true,
      plugins: this.plugins,
      scan: (parts, each) => options.scanner.scan(step.id, parts, each),
      inferTypes: (input, only) => this.inferTypes(step.inputs[input], only, earlier),
      expectWork: () => {
        if (options.purpose === "run") pipelineContext.startThreads();
      },
      scratch: () => pipelineContext.scratch(),
      signal: pipelineContext.signal,
      warn: (message) => pipelineContext.log("warn", message, step.definition),
      secret: (name, given) =>
        pipelineContext.broker.secret(step.id, name, secrets[name] instanceof GivenSecret ? secrets[name] : given),
      followed: options.followed,
      store: options.store,
    });
    step.configured = { ...configured, reads: [...checked.files, ...(configured.reads ?? [])] };
    step.inputPorts = configured.role?.inputs ?? step.inputPorts;
    if (step.problems.length > 0) return;
    this.addIssues(configured.issues ?? [], "with");
    if (!requireInputs(step, this.report) || step.problems.length > 0) return;
    const wide = Object.values(configured.outputs ?? {}).find(({ length }) => length > MOST_COLUMNS);
    if (wide) {
      const message = `it would give ${wide.length} columns, and a table may have ${MOST_COLUMNS}. Keep such values in rows, or in one \`json\` column.`;
      this.report([], "too-many-columns", message);
    } else if (configured.parts) {
      step.outputs = traceOutputs(step);
      step.complete = true;
      // Until the whole plan says which columns are protected, a pass that infers types must take all to be.
      step.sensitive = [...Object.values(inputs).flat(), ...step.outputs.errors].map(({ name }) => name);
    } else if (this.plugins.problems.length === 0) {
      this.report(["with"], "step-incomplete", "this step is not complete: set its remaining properties.");
    }
  }

  /** The pass runs earlier plugins on real rows, before a later step has said that it hides a column of theirs. */
  private async inferTypes(
    link: Link,
    only: readonly number[] | undefined,
    earlier: ReadonlyMap<string, PlannedStep>,
  ): ReturnType<PluginStepContext["inferTypes"]> {
    const { definition, pipelineContext, options } = this;
    if (this.ahead) return link.step.outputs[link.port].map(() => undefined);
    const chooses = (step: PlannedStep): boolean => unnamedColumns(step).some(([, fields]) => fields.length > 0);
    if (!earlier.has(this.step.id) && withUpstream([link.step]).some(chooses)) {
      const planned = new Map(earlier);
      for (const each of definition.steps.filter(({ id }) => !earlier.has(id)))
        planned.set(each.id, await new StepPlanner(each, definition, pipelineContext, options, true).plan(planned));
      refuseUnnamed(definition, [...planned.values()]);
    }
    return options.scanner.inferTypes(link, options.purpose, only);
  }

  /** A host step asks for its secrets without waiting, so those that the embedder gives are fetched first. */
  private fetchSecrets(properties: Record<string, unknown>): Promise<Record<string, unknown>> {
    const given = Object.keys(properties).map((name) => ({ name, kind: "secret" as const }));
    return this.pipelineContext.broker.fetchSecrets(this.step.definition.use, given, properties);
  }

  private readonly report: Report = (key, code, message) => {
    this.step.problems.push({ code, category: "usage", message, ...this.locate(key) });
  };

  private addIssues(issues: readonly StepIssue[], key: string): void {
    for (const { property, path = property ? [property] : [], code = "property-invalid", message } of issues) {
      this.step.problems.push({ code, category: "usage", message, property, ...this.locate([key, ...path]) });
    }
  }

  /** A fault in an input file keeps its own place and is a failure of the run. All else is the pipeline's. */
  private placed(problem: Problem): Problem {
    if (problem.file) return { step: this.step.id, ...problem };
    const key = problem.property ? ["with", problem.property] : this.step.type ? [] : ["use"];
    const isAbsent = this.options.purpose === "run" && this.step.type && ABSENT.test(problem.code);
    const category = isAbsent ? "run" : problem.category === "run" && !problem.retryable ? "usage" : problem.category;
    return { ...problem, category, ...this.locate(key) };
  }

  private locate(key: (string | number)[]): ReturnType<Definition["locate"]> {
    return this.definition.locate("steps", this.step.id, ...key);
  }
}
