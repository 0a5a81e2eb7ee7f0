// One Fetch request. The driver connects and writes it; the answer is read here, so that its records stay undecoded.
import type { Connection, Consumer, fetchV17, Reader } from "@platformatic/kafka";
import { type Cluster, type Driver, reach } from "./cluster.ts";
import type { AbortedTransaction } from "./record-batches.ts";

export const LONGEST_WAIT = 200;
export const READ_COMMITTED = 1;
const MOST_BYTES = 50 << 20;

export interface FetchedBytes {
  partition: number;
  /** Where the partition ends, short of any open transaction. */
  end: number;
  aborted: AbortedTransaction[];
  bytes: Buffer;
}

/** `offsets` pairs each partition with where to start. It gets about `bytes` of each. */
export async function fetchFrom(
  cluster: Cluster,
  consumer: Consumer,
  leader: number,
  topicId: string,
  offsets: [number, number][],
  bytes: number,
): Promise<FetchedBytes[]> {
  const { connection, api } = await reach<typeof fetchV17.api>(cluster, consumer, leader, "Fetch");
  const partitions = offsets.map(([partition, offset]) => ({
    ...{ partition, fetchOffset: BigInt(offset), partitionMaxBytes: bytes },
    ...{ currentLeaderEpoch: -1, lastFetchedEpoch: -1 },
  }));
  const send: Connection["send"] = (key, version, request, _, ...rest) =>
    connection.send(
      key,
      version,
      request,
      (_id, _key, _version, reader) => readAnswer(cluster.driver, reader) as never,
      ...rest,
    );
  const topics = [{ topicId, partitions }];
  const answer = api.async({ send } as Connection, LONGEST_WAIT, 1, MOST_BYTES, READ_COMMITTED, 0, -1, topics, [], "");
  return answer as unknown as Promise<FetchedBytes[]>;
}

/** Versions 13 to 17 differ only in their tagged fields. */
function readAnswer({ ProtocolError }: Driver, reader: Reader): FetchedBytes[] {
  const check = (code: number): void => {
    if (code !== 0) throw new ProtocolError(code, null);
  };
  const list = <Item>(read: () => Item): Item[] =>
    Array.from({ length: reader.readUnsignedVarInt() - 1 }, () => {
      const item = read();
      for (let tags = reader.readUnsignedVarInt(); tags > 0; tags--) {
        reader.readUnsignedVarInt();
        reader.skip(reader.readUnsignedVarInt());
      }
      return item;
    });
  const readPartition = (): FetchedBytes => {
    const partition = reader.readInt32();
    check(reader.readInt16());
    const [, end] = [reader.readInt64(), Number(reader.readInt64()), reader.readInt64()];
    const aborted = list(() => ({ producer: reader.readInt64(), firstOffset: Number(reader.readInt64()) }));
    reader.readInt32();
    return { partition, end, aborted, bytes: reader.readNullableBytes() ?? Buffer.alloc(0) };
  };
  reader.readInt32();
  check(reader.readInt16());
  reader.readInt32();
  return list(() => {
    reader.readUUID();
    return list(readPartition);
  }).flat();
}
