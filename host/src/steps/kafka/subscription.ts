// Fetches a topic's records, one request a broker at a time. The driver's own stream is not used: it
// reads ahead without bound, and its position is not that of the rows that the pipeline has.
import { setTimeout as sleep } from "node:timers/promises";
import type { Consumer, fetchV17, KafkaRecord, RecordsBatch } from "@platformatic/kafka";
import { type Patience, retrying } from "../connector.ts";
import { type Cluster, talking } from "./cluster.ts";

const LONGEST_WAIT = 200;
const READ_COMMITTED = 1;
const [LATEST, EARLIEST] = [-1n, -2n];

/** The next offset to read, by partition. */
export type Positions = Record<number, number>;

export interface SubscriptionOptions {
  group?: string;
  sessionTimeout?: number;
  start: "earliest" | "latest";
  /** About how much to fetch from a partition at once. */
  bytes: number;
}

export interface Fetched {
  partition: number;
  records: { offset: number; timestamp: bigint; record: KafkaRecord }[];
  next: number;
  /** Where the partition ended at the time. */
  end: number;
}

export class Subscription {
  private consumer?: Consumer;
  /** The partitions that are this process's to read. Unknown after the group has changed. */
  private owned?: number[];
  private broken = false;
  private readonly committed: Positions = {};

  constructor(
    private readonly cluster: Cluster,
    private readonly options: SubscriptionOptions,
    private readonly patience: Patience,
    /** The caller moves these on. */
    readonly positions: Positions = {},
  ) {}

  /** What comes after `positions` in each of its partitions; at most after a short wait. */
  poll(): Promise<Fetched[]> {
    return this.patiently(async (consumer) => {
      const { topic } = this.cluster;
      const { id, partitions } = (await consumer.metadata({ topics: [topic] })).topics.get(topic) ?? {
        id: "",
        partitions: [],
      };
      if (!this.options.group && this.owned?.length !== partitions.length) this.owned = undefined;
      const owned = this.owned ?? (await this.takeUp(consumer, [...partitions.keys()]));
      if (owned.length === 0) await sleep(LONGEST_WAIT);
      const leaders = new Set(owned.map((partition) => partitions[partition].leader));
      const responses = await Promise.all(
        [...leaders].map((node) => {
          const wanted = owned
            .filter((partition) => partitions[partition].leader === node)
            .map((partition) => ({
              partition,
              fetchOffset: BigInt(this.positions[partition]),
              partitionMaxBytes: this.options.bytes,
              currentLeaderEpoch: -1,
              lastFetchedEpoch: -1,
            }));
          const topics = [{ topicId: id, partitions: wanted }];
          return consumer.fetch({ node, topics, maxWaitTime: LONGEST_WAIT, isolationLevel: READ_COMMITTED });
        }),
      );
      return responses.flatMap(({ responses }) =>
        responses.flatMap(({ partitions }) => partitions.map((one) => this.unpack(one))),
      );
    });
  }

  /** A partition that has gone to another process is left to that one, which repeats these records. */
  commit(positions: Positions): Promise<void> {
    return this.patiently(async (consumer) => {
      const offsets = this.assigned(consumer)
        .filter((partition) => positions[partition] > (this.committed[partition] ?? -1))
        .map((partition) => ({
          topic: this.cluster.topic,
          partition,
          offset: BigInt(positions[partition]),
          leaderEpoch: -1,
        }));
      if (offsets.length > 0) await consumer.commit({ offsets });
      for (const { partition, offset } of offsets) this.committed[partition] = Number(offset);
    });
  }

  /** Leaves the group, so that the others take over at once. */
  async close(): Promise<void> {
    const { consumer } = this;
    [this.consumer, this.owned, this.broken] = [undefined, undefined, false];
    await consumer?.close().catch(() => {});
  }

  private patiently<Result>(work: (consumer: Consumer) => Promise<Result>): Promise<Result> {
    return retrying(this.patience, async () => {
      if (this.broken) await this.close();
      return talking(this.cluster, this.connected().then(work)).catch((error) => {
        this.broken = true;
        throw error;
      });
    });
  }

  private async connected(): Promise<Consumer> {
    if (this.consumer) return this.consumer;
    const { driver, options, topic } = this.cluster;
    const { group, sessionTimeout = 30_000 } = this.options;
    const heartbeatInterval = Math.min(1000, Math.floor(sessionTimeout / 3));
    const timing = { sessionTimeout, rebalanceTimeout: sessionTimeout, heartbeatInterval };
    // A request to join is answered only when every member has joined or timed out.
    const consumer = new driver.Consumer({
      ...options,
      ...timing,
      groupId: group ?? "none",
      requestTimeout: sessionTimeout + 30_000,
    });
    this.consumer = consumer;
    consumer.topics.track(topic);
    consumer.on("error", () => {
      this.broken = true;
    });
    consumer.on("consumer:group:join", () => {
      this.owned = undefined;
    });
    if (group) await consumer.joinGroup(timing);
    return consumer;
  }

  private assigned(consumer: Consumer): number[] {
    return consumer.assignments?.find(({ topic }) => topic === this.cluster.topic)?.partitions ?? [];
  }

  /** All records before the group's offset are delivered, and all before its own position are on their way. */
  private async takeUp(consumer: Consumer, all: number[]): Promise<number[]> {
    const { topic } = this.cluster;
    const { group, start } = this.options;
    const partitions = group ? this.assigned(consumer) : all;
    this.owned = partitions;
    if (partitions.length === 0) return partitions;
    const timestamp = start === "latest" ? LATEST : EARLIEST;
    const firsts = (await consumer.listOffsets({ topics: [topic], timestamp, isolationLevel: READ_COMMITTED })).get(
      topic,
    );
    const commits = group ? (await consumer.listCommittedOffsets({ topics: [{ topic, partitions }] })).get(topic) : [];
    for (const partition of partitions) {
      this.committed[partition] = Number(commits?.[partition] ?? -1);
      const known = Math.max(this.committed[partition], this.positions[partition] ?? -1);
      this.positions[partition] = known >= 0 ? known : Number(firsts?.[partition]);
    }
    // With `latest`, a process that took over before the first commit would skip what came in between.
    const unmarked = group && start === "latest" ? partitions.filter((partition) => this.committed[partition] < 0) : [];
    const offsets = unmarked.map((partition) => ({
      topic,
      partition,
      offset: BigInt(this.positions[partition]),
      leaderEpoch: -1,
    }));
    if (offsets.length > 0) await consumer.commit({ offsets });
    return partitions;
  }

  private unpack(response: fetchV17.FetchResponsePartition): Fetched {
    const { partitionIndex: partition, records: batches = [] } = response;
    const from = this.positions[partition];
    const records: Fetched["records"] = [];
    for (const batch of committedBatches(response, this.cluster.driver.IS_CONTROL)) {
      for (const record of batch.records) {
        const offset = Number(batch.firstOffset) + record.offsetDelta;
        if (offset >= from) records.push({ offset, timestamp: batch.firstTimestamp + record.timestampDelta, record });
      }
    }
    const last = batches.at(-1);
    const next = last ? Math.max(from, Number(last.firstOffset) + last.lastOffsetDelta + 1) : from;
    return { partition, records, next, end: Number(response.lastStableOffset) };
  }
}

/** The driver leaves out an aborted transaction only if the same response has its end, and only one a producer. */
function committedBatches(
  { records = [], abortedTransactions }: fetchV17.FetchResponsePartition,
  control: number,
): RecordsBatch[] {
  const upcoming = (abortedTransactions ?? []).toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  const aborting = new Set<bigint>();
  return records.filter(({ firstOffset, producerId, attributes }) => {
    for (let next = upcoming.at(-1); next && next.firstOffset <= firstOffset; next = upcoming.at(-1)) {
      aborting.add(next.producerId);
      upcoming.pop();
    }
    if (attributes & control) aborting.delete(producerId);
    return !(attributes & control) && !aborting.has(producerId);
  });
}
