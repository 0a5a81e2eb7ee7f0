import type { Batch } from "../../batch/batch.ts";
import type { BatchData, Schema } from "../../batch/types.ts";
import type { PluginStepType } from "../../plugin-adapter/context.ts";
import type { ActorContext } from "../../step-api/actor.ts";
import { alignmentOf } from "../../step-api/alignment.ts";
import type { Part } from "../../step-api/configured.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import type { Block, Payload } from "../../step-api/payload.ts";
import { readFormat } from "../../steps/read/format.ts";
import type { Pass, Reader } from "../../steps/read/reader.ts";
import type { ExportNote } from "../../steps/write/export.ts";
import { write } from "../../steps/write/step.ts";
import { memoryObject } from "../../store/memory.ts";
import { STANDARD } from "../../store/store.ts";
import { Semaphore } from "../../support/semaphore.ts";
import type { Definition, StepDefinition } from "../definition.ts";
import type { PipelineContext } from "../pipeline-context.ts";
import { defineStep } from "../plan/planned.ts";
import { toBatch } from "../preview.ts";
import { bounded } from "../worker/node-emitter.ts";
import { MOST_COLUMNS, tooManyColumns } from "./json-body.ts";
import { batchSource } from "./memory-source.ts";
import { OpenTrack } from "./open-track.ts";
import { type Cancellation, Cancelled } from "./session-plan.ts";

const MOST_EXPORTERS = 16;

interface Open<Given, Made> {
  track: OpenTrack;
  convert(given: Given): Promise<Made>;
}

/**
 * A bundled text format on warm instances, for many small documents: `Host.parse` and `Host.format` plan a pipeline
 * for each. Its parser must take chunks, and its exporter must keep no state. Documents take turns.
 */
export class OpenFormat {
  private readonly parsers = new Map<string, Open<Uint8Array, Batch>>();
  /** By schema, the latest used last. */
  private readonly exporters = new Map<string, Open<BatchData, Uint8Array>>();
  private readonly parsing = new Semaphore(1);
  private readonly exporting = new Semaphore(1);

  constructor(
    private readonly format: string,
    private readonly definition: Definition,
    private readonly pipelineContext: PipelineContext,
  ) {}

  parse(bytes: Uint8Array, signal?: Cancellation): Promise<Batch> {
    return this.parsing.run(() => this.using(this.parsers, "", () => this.openParser(), bytes, signal));
  }

  export({ schema, data }: Batch, signal?: Cancellation): Promise<Uint8Array> {
    const key = JSON.stringify(schema);
    return this.exporting.run(() => this.using(this.exporters, key, () => this.openExporter(schema), data, signal));
  }

  private async using<Given, Made>(
    kept: Map<string, Open<Given, Made>>,
    key: string,
    open: () => Promise<Open<Given, Made>>,
    given: Given,
    signal: Cancellation | undefined,
  ): Promise<Made> {
    if (signal?.aborted) throw new Cancelled();
    const opened = kept.get(key) ?? (await open());
    kept.delete(key);
    try {
      const made = await opened.convert(given);
      kept.set(key, opened);
      return made;
    } catch (error) {
      await this.pipelineContext.closeOwned(opened.track);
      throw error;
    } finally {
      for (const [oldest, { track }] of [...kept].slice(0, -MOST_EXPORTERS)) {
        kept.delete(oldest);
        await this.pipelineContext.closeOwned(track);
      }
    }
  }

  private async openParser(): Promise<Open<Uint8Array, Batch>> {
    const pieces: Payload[] = [];
    let reading: { reader: Reader; pass: Pass; context: ActorContext };
    const read: PluginStepType = {
      kind: "source",
      manifest: hostManifest("read", "Documents from the caller.", "Library", { source: {} }),
      configure: async (context) => {
        const { reader, issues } = await readFormat([`document.${this.format}`], [], context);
        if (!reader) return { issues };
        const pass = reader.pass([{}], { casts: [], sensitive: [] }, { live: {}, sensitive: [] });
        const actor = (own: ActorContext) => {
          reading = { reader, pass, context: own };
          return {};
        };
        return { outputs: { out: [] }, parts: () => [{ actor }, pass.operator, collecting(pieces)] };
      },
    };
    const track = await this.openTrack([defineStep("read")], { read });
    const convert = async (bytes: Uint8Array): Promise<Batch> => {
      const { reader, pass, context } = reading;
      const table = await reader.probe(memoryObject(STANDARD, bytes));
      const { input, columns } = table;
      if (columns.length > MOST_COLUMNS) throw tooManyColumns();
      const alignment = alignmentOf(input.name, columns, columns, Array(columns.length).fill(true));
      async function* payloads(): AsyncIterable<Payload> {
        for await (const [payload] of pass.payloads(table, alignment, context)) yield payload;
      }
      await track.send(payloads());
      return toBatch(columns, pieces.splice(0) as BatchData[]);
    };
    return { track, convert };
  }

  private async openExporter(schema: Schema): Promise<Open<BatchData, Uint8Array>> {
    const blocks: Payload[] = [];
    // The exporter's bytes come here, in place of the part that would put them into a file.
    const exporter: PluginStepType = {
      ...write,
      async configure(context) {
        const { parts, ...configured } = await write.configure(context);
        if (!parts) return configured;
        return { ...configured, parts: async (usage) => (await parts(usage)).with(-1, collecting(blocks)) };
      },
    };
    const steps = [
      defineStep("batch"),
      defineStep("write", { with: { format: this.format, path: STANDARD }, above: "batch" }),
    ];
    const track = await this.openTrack(steps, { batch: batchSource(toBatch(schema, [])), write: exporter });
    const frame = blocks.splice(0) as Block<ExportNote>[];
    const [head, separator, foot] = ["head", "separator", "foot"].map((role) =>
      frame.filter(({ note }) => note.role === role).map(({ bytes }) => bytes),
    );
    const convert = async (batch: BatchData): Promise<Uint8Array> => {
      await track.send(bounded({ ...batch, origin: { firstLine: 1 } }, this.pipelineContext.hostContext.batchRows));
      const rows = (blocks.splice(0) as Block[]).flatMap(({ bytes }, at) => (at > 0 ? [...separator, bytes] : [bytes]));
      return Buffer.concat([...head, ...rows, ...foot]);
    };
    return { track, convert };
  }

  private async openTrack(steps: StepDefinition[], standIns: Record<string, PluginStepType>): Promise<OpenTrack> {
    const definition = { ...this.definition, steps };
    return this.pipelineContext.own(await OpenTrack.open(definition, standIns, this.pipelineContext.child()));
  }
}

function collecting(payloads: Payload[]): Part {
  return { actor: () => ({ process: (payload) => void payloads.push(payload) }) };
}
