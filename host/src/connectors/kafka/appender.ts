// Appends records as an idempotent producer: each has the producer's id and a sequence number, by which a broker
// knows those that it has. The driver's `send` is not used, as it takes a new id whenever it connects afresh.
import type { CompressionAlgorithmValue, MessageRecord, NumericMap, Producer, produceV11 } from "@platformatic/kafka";
import { runError } from "../../support/errors.ts";
import { type RetryPolicy, retrying } from "../common.ts";
import { type Cluster, reach, talking, topicOf } from "./cluster.ts";

/** Well below the megabyte that a broker takes by default. */
const REQUEST_BYTES = 512 * 1024;
const RECORD_OVERHEAD = 24;
const ALL_REPLICAS = -1;
const TIMEOUT = 25_000;
const SEQUENCES = 2 ** 31;
const [OUT_OF_ORDER, DUPLICATE] = [45, 46];

export interface Outgoing {
  key?: Buffer;
  value?: Buffer;
}

/** From the same position, the same records make the same requests. */
export interface ProducerPosition {
  id: string;
  epoch: number;
  /** The next sequence number of each partition. */
  sequences: number[];
  requests: number;
}

export class Appender {
  private client?: Producer;
  private current?: ProducerPosition;
  /** While repeating: the partitions that refused the last batch. */
  private doubtful?: Set<number>;

  constructor(
    private readonly cluster: Cluster,
    private readonly compression: CompressionAlgorithmValue,
    private readonly retryPolicy: RetryPolicy,
  ) {}

  /** Where the next records will go from. This is when it takes up partitions that were added. */
  async position(): Promise<ProducerPosition> {
    this.current = await this.patiently(async (client) => {
      const { partitions } = await topicOf(this.cluster, client);
      const known = this.current ?? (await newProducer(client));
      return { ...known, sequences: partitions.map((_, partition) => known.sequences[partition] ?? 0) };
    });
    return structuredClone(this.current);
  }

  /** All in-sync replicas have the records when it resolves. */
  async append(records: Iterable<Outgoing>): Promise<void> {
    this.current ??= await this.position();
    const position = this.current;
    let [request, bytes]: [Outgoing[], number] = [[], 0];
    for (const record of records) {
      const size = RECORD_OVERHEAD + (record.value?.length ?? 0) + (record.key?.length ?? 0);
      if (bytes + size > REQUEST_BYTES && request.length > 0) {
        await this.send(request, position);
        [request, bytes] = [[], 0];
      }
      request.push(record);
      bytes += size;
    }
    if (request.length > 0) await this.send(request, position);
  }

  /**
   * Makes again the `appends` that an earlier process began from `position`. A broker confirms a repeat of a
   * producer's last five batches and calls older ones out of order, so each partition's last answer is the proof.
   */
  async repeat(position: ProducerPosition, appends: () => Promise<void>): Promise<void> {
    [this.current, this.doubtful] = [structuredClone(position), new Set()];
    await appends();
    if (this.doubtful.size > 0)
      throw runError(
        "state-mismatch",
        `"${this.cluster.topic}" has lost records that it had confirmed. Check the topic, and start over with --reset.`,
      );
    [this.current, this.doubtful] = [undefined, undefined];
  }

  async close(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    await client?.close().catch(() => {});
  }

  private async send(records: Outgoing[], position: ProducerPosition): Promise<void> {
    const { driver, topic } = this.cluster;
    const { sequences, requests } = position;
    // Keys go where Java's client would put them. Records without one go to each partition in turn.
    const messages = records.map(({ key, value }) => {
      const partition = (key ? driver.compatibilityPartitioner({ topic }, key) : requests) % sequences.length;
      return { topic, partition, key, value } as MessageRecord & { partition: number };
    });
    await this.patiently(async (client) => {
      const { partitions } = await topicOf(this.cluster, client);
      const byLeader = new Map<number, MessageRecord[]>(partitions.map(({ leader }) => [leader, []]));
      for (const message of messages) byLeader.get(partitions[message.partition].leader)?.push(message);
      await Promise.all(
        [...byLeader].map(([leader, own]) => own.length > 0 && this.produce(client, leader, own, position)),
      );
    });
    for (const { partition } of messages) sequences[partition] = (sequences[partition] + 1) % SEQUENCES;
    position.requests++;
  }

  private async produce(
    client: Producer,
    leader: number,
    messages: MessageRecord[],
    position: ProducerPosition,
  ): Promise<void> {
    const { cluster, compression, doubtful } = this;
    const { connection, api } = await reach<typeof produceV11.api>(cluster, client, leader, "Produce");
    const sequences: NumericMap = new cluster.driver.NumericMap(
      position.sequences.map((next, at) => [`${cluster.topic}:${at}`, next]),
    );
    const options = { compression, sequences, producerId: BigInt(position.id), producerEpoch: position.epoch };
    const harmless = [0, DUPLICATE, ...(doubtful ? [OUT_OF_ORDER] : [])];
    const answersOf = ({ responses }: produceV11.ProduceResponse) =>
      responses.flatMap(({ partitionResponses }) => partitionResponses);
    const response = await api.async(connection, ALL_REPLICAS, TIMEOUT, messages, options).catch((error) => {
      if (error.response && answersOf(error.response).every(({ errorCode }) => harmless.includes(errorCode)))
        return error.response;
      throw error;
    });
    for (const { index, errorCode } of answersOf(response))
      doubtful?.[errorCode === OUT_OF_ORDER ? "add" : "delete"](index);
  }

  private patiently<Result>(work: (client: Producer) => Promise<Result>): Promise<Result> {
    const { driver, options } = this.cluster;
    return retrying(this.retryPolicy, () => {
      this.client ??= new driver.Producer({ ...options, requestTimeout: TIMEOUT + 5000 });
      return talking(this.cluster, work(this.client)).catch((error) => this.close().then(() => Promise.reject(error)));
    });
  }
}

async function newProducer(client: Producer): Promise<ProducerPosition> {
  const { producerId, producerEpoch } = await client.initIdempotentProducer({});
  return { id: String(producerId), epoch: producerEpoch, sequences: [], requests: 0 };
}
