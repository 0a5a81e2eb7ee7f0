// Fetches a topic's records, one request a broker at a time. The driver's own stream is not used: it
// reads ahead without bound, and its position is not that of the rows that the pipeline has.
import { setTimeout as sleep } from "node:timers/promises";
import type { Consumer } from "@platformatic/kafka";
import { runError, SluicewayError } from "../../support/errors.ts";
import { type RetryPolicy, retrying } from "../common.ts";
import { type Cluster, talking, topicOf } from "./cluster.ts";
import { type FetchedBytes, fetchFrom, LONGEST_WAIT, READ_COMMITTED } from "./fetch.ts";
import { committedRecords, type KafkaRecord } from "./record-batches.ts";

const [LATEST, EARLIEST] = [-1n, -2n];

/** The next offset to read, by partition. */
export type Positions = Record<number, number>;

export interface Progress {
  /** The caller moves these on. */
  positions: Positions;
  /** Offsets mean nothing in a topic that was deleted and made again. */
  topicId?: string;
  /** With `latest`: where each partition ended at first. One that is added later has nothing old to skip. */
  beginnings?: Positions;
}

export interface SubscriptionOptions {
  group?: string;
  sessionTimeout?: number;
  start: "earliest" | "latest";
  /** About how much to fetch from a partition at once. */
  bytes: number;
}

export interface Fetched {
  partition: number;
  records: KafkaRecord[];
  next: number;
  /** Where the partition ended at the time. */
  end: number;
}

export class Subscription {
  private consumer?: Consumer;
  /** The partitions that are this process's to read. Unknown after the group has changed. */
  private owned?: number[];
  private broken = false;
  private polls = 0;
  private readonly committed: Positions = {};

  constructor(
    private readonly cluster: Cluster,
    private readonly options: SubscriptionOptions,
    private readonly retryPolicy: RetryPolicy,
    readonly progress: Progress = { positions: {} },
  ) {}

  /** What comes after `positions` in each of its partitions; at most after a short wait. */
  poll(): Promise<Fetched[]> {
    return this.patiently(async (consumer) => {
      const { id, partitions } = await topicOf(this.cluster, consumer);
      this.checkTopic(id);
      if (!this.options.group && this.owned?.length !== partitions.length) this.owned = undefined;
      const owned = this.owned ?? (await this.takeUp(consumer, [...partitions.keys()]));
      if (owned.length === 0) await sleep(LONGEST_WAIT);
      // Only the first partition of a request may exceed its size, so each takes its turn at the front.
      const front = this.polls++ % owned.length;
      const inTurn = [...owned.slice(front), ...owned.slice(0, front)];
      const leaders = new Set(owned.map((partition) => partitions[partition].leader));
      const answers = await Promise.all(
        [...leaders].map((leader) => {
          const offsets = inTurn
            .filter((partition) => partitions[partition].leader === leader)
            .map((partition): [number, number] => [partition, this.progress.positions[partition]]);
          return fetchFrom(this.cluster, consumer, leader, id, offsets, this.options.bytes);
        }),
      );
      return answers.flat().map((answer) => this.unpack(answer));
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
    return retrying(this.retryPolicy, async () => {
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
    const { progress } = this;
    const listed = async (timestamp: bigint): Promise<number[]> => {
      const found = await consumer.listOffsets({ topics: [topic], timestamp, isolationLevel: READ_COMMITTED });
      return (found.get(topic) ?? []).map(Number);
    };
    if (start === "latest") progress.beginnings ??= { ...(await listed(LATEST)) };
    const earliest = await listed(EARLIEST);
    const commits = group ? (await consumer.listCommittedOffsets({ topics: [{ topic, partitions }] })).get(topic) : [];
    for (const partition of partitions) {
      this.committed[partition] = Number(commits?.[partition] ?? -1);
      const known = Math.max(this.committed[partition], progress.positions[partition] ?? -1);
      progress.positions[partition] =
        known >= 0 ? known : Math.max(earliest[partition], progress.beginnings?.[partition] ?? 0);
    }
    // With `latest`, a process that took over before the first commit would skip what came in between.
    const unmarked = group && start === "latest" ? partitions.filter((partition) => this.committed[partition] < 0) : [];
    const offsets = unmarked.map((partition) => ({
      topic,
      partition,
      offset: BigInt(progress.positions[partition]),
      leaderEpoch: -1,
    }));
    if (offsets.length > 0) await consumer.commit({ offsets });
    return partitions;
  }

  private checkTopic(id: string): void {
    this.progress.topicId ??= id;
    if (this.progress.topicId === id) return;
    throw runError(
      "kafka-offset",
      `"${this.cluster.topic}" was deleted and made again, so the stored offsets are not its own. To read it from its start, use --reset.`,
    );
  }

  private unpack({ partition, end, aborted, bytes }: FetchedBytes): Fetched {
    const { driver, topic } = this.cluster;
    try {
      return { partition, end, ...committedRecords(driver, bytes, aborted, this.progress.positions[partition]) };
    } catch (error) {
      throw error instanceof SluicewayError ? error.at({ file: `${topic}/${partition}` }) : error;
    }
  }
}
