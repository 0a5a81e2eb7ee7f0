// Steps that join a pipeline under test to memory.
import { Batch } from "../../batch/batch.ts";
import { concatBatches, nullColumn, sliceBatch } from "../../batch/select.ts";
import type { BatchData, Schema } from "../../batch/types.ts";
import type { Role } from "../../contract/documents.ts";
import type { PipelineObject } from "../../pipeline/load/index.ts";
import type { PluginStepContext, PluginStepType } from "../../plugin-adapter/context.ts";
import type { Actor } from "../../step-api/actor.ts";
import type { Configured } from "../../step-api/configured.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import { plainField } from "../../step-api/outputs.ts";
import { isBatch } from "../../step-api/payload.ts";

const acting =
  (actor: Actor): Configured["parts"] =>
  () => [{ actor: () => actor }];

/** The name of the step under test. */
export const STEP = "plugin";
const MOST_ROWS = 1 << 16;

/** A pipeline that feeds the step under test from batches. */
export class TestPipeline {
  readonly steps: PipelineObject["steps"] = {};
  readonly types: Record<string, PluginStepType> = {};
  private readonly from: Record<string, string> = {};

  /** With `repeat`, the first input is sent whole that many times. */
  constructor(inputs: Record<string, Batch>, { batchRows, repeat }: { batchRows?: number; repeat?: number }) {
    for (const [index, [port, { schema, data }]] of Object.entries(inputs).entries()) {
      this.from[port] = `given-${port}`;
      this.add(
        this.from[port],
        given(schema, repeat && index === 0 && data.rows > 0 ? Array(repeat).fill(data) : slices(data, batchRows)),
      );
    }
  }

  add(id: string, type: PluginStepType | string, keys: object = {}): void {
    const use = typeof type === "string" ? type : `test-${id}`;
    if (typeof type !== "string") this.types[use] = type;
    this.steps[id] = { use, ...keys };
  }

  addTested(type: PluginStepType | string, properties: object = {}): void {
    this.add(STEP, type, { with: properties, ...(Object.keys(this.from).length > 0 && { from: this.from }) });
  }
}

/** A batch in pieces of at most `rows` rows. */
export function slices(data: BatchData, rows = MOST_ROWS): BatchData[] {
  const count = Math.ceil(data.rows / rows);
  return Array.from({ length: count }, (_, at) => sliceBatch(data, at * rows, Math.min(data.rows, (at + 1) * rows)));
}

function joined(schema: Schema, pieces: BatchData[]): Batch {
  const empty = { rows: 0, columns: schema.map(({ type }) => nullColumn(type, 0)) };
  return new Batch(schema, pieces.length > 0 ? concatBatches(pieces) : empty);
}

/** A source of these very batches. */
function given(schema: Schema, batches: BatchData[]): PluginStepType {
  const finish: Actor["finish"] = async (turn) => {
    let firstLine = 1;
    for (const batch of batches) {
      await turn.emit("out", { ...batch, origin: { firstLine } });
      firstLine += batch.rows;
    }
  };
  return {
    kind: "source",
    manifest: hostManifest("given", "Rows that a test gives.", "Testing", { source: {} }),
    configure: async () => ({ outputs: { out: [...schema] }, parts: acting({ finish }) }),
  };
}

/** A sink that keeps its first rows, and calls `onFull` when it has `most`. */
export class Collector implements PluginStepType {
  readonly kind = "sink";
  readonly manifest = hostManifest("collect", "Keeps rows for a test.", "Testing", { sink: {} });
  private schema: Schema = [];
  private readonly pieces: BatchData[] = [];
  private rows = 0;

  constructor(
    private readonly most: number,
    private readonly onFull?: () => void,
  ) {}

  async configure({ inputs }: PluginStepContext): Promise<Configured> {
    this.schema = inputs.in.map(plainField);
    const process: Actor["process"] = (payload) => {
      if (!isBatch(payload) || this.rows === this.most) return;
      const piece = sliceBatch(payload, 0, Math.min(payload.rows, this.most - this.rows));
      this.pieces.push(piece);
      this.rows += piece.rows;
      if (this.rows === this.most) this.onFull?.();
    };
    return { needs: { in: this.schema.map((_, index) => index) }, parts: acting({ process }) };
  }

  get batch(): Batch {
    return joined(this.schema, this.pieces);
  }
}

/** A step that only does `work` while it is configured, with its `with` checked as for that role. */
export function errand(
  { properties, inputs }: Role,
  work: (context: PluginStepContext) => Promise<void>,
): PluginStepType {
  return {
    kind: "sink",
    manifest: hostManifest("errand", "Calls a plugin for a test.", "Testing", { sink: { properties, inputs } }),
    // A format's `with` may also have the properties of `read` or `write`.
    open: { properties: true },
    async configure(context) {
      await work(context);
      return { parts: acting({}) };
    },
  };
}
