// The command itself, under caps on processor time and on memory, of which Node 24 sets much aside for each thread.
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI, project } from "../support/cli.ts";
import { server } from "../support/server.ts";

const MIB = 2 ** 20;
const TOKEN = "a token of the test".replaceAll(" ", "-");
const MASK = { "p.yaml": "steps: { masked: { use: mask, with: { columns: card } } }" };

async function serving(files, ...flags) {
  const capped = ["-c", 'ulimit -d 4000000 -t 60; exec "$@"', "-", process.execPath, CLI];
  const args = [...capped, "serve", "p.yaml", "--port", "0", "--workers", "1", ...flags];
  const { output } = project(files).start("bash", args, { SLUICEWAY_TOKEN: TOKEN });
  await vi.waitFor(() => expect(output.stdout).toContain("\n"), 30_000);
  const url = new URL(output.stdout.trim());
  const authorization = `Bearer ${TOKEN}`;
  const post = (body, type = "application/json") =>
    fetch(url, { method: "POST", body, headers: { authorization, "content-type": type } });

  /** A client that sends this much of a request, and reads nothing until it is resumed. */
  async function raw(framing, ...body) {
    const socket = connect(Number(url.port), url.hostname).on("error", () => {});
    onTestFinished(() => void socket.destroy());
    const head = `host: localhost\r\nauthorization: ${authorization}\r\ncontent-type: application/json\r\n${framing}`;
    for (const part of [`POST / HTTP/1.1\r\n${head}\r\n\r\n`, ...body])
      await new Promise((resolve) => socket.write(part, resolve));
    return socket.pause();
  }

  async function metric(name) {
    const text = await (await fetch(`${url}metrics`, { headers: { authorization } })).text();
    const line = text.split("\n").find((one) => one.startsWith(`${name} `));
    return Number(line?.split(" ")[1] ?? 0);
  }
  return { post, raw, metric, output };
}

const rowOf = (bytes) => JSON.stringify({ card: "123456", note: "x".repeat(bytes) });

test("unfinished uploads of unstated length hold no more than the budget, and are refused past the limit", async () => {
  const { post, raw, metric } = await serving(MASK, "--max-body", "8");
  const before = await metric("process_resident_memory_bytes");
  const piece = Buffer.alloc(7 * MIB, " ");
  for (let client = 0; client < 60; client++) await raw("transfer-encoding: chunked", "1000000\r\n", piece);
  // Holding them all would take 420 MiB.
  expect((await metric("process_resident_memory_bytes")) - before).toBeLessThan(220 * MIB);
  expect((await post(rowOf(1))).status).toBe(200);

  await sleep(2100);
  const large = await raw("transfer-encoding: chunked", "1000000\r\n", piece, piece);
  expect(String((await once(large.resume(), "data"))[0])).toMatch(/^HTTP\/1.1 413/);
});

test("stalled uploads lock nobody out", async () => {
  const { post, raw } = await serving(MASK, "--max-body", "1", "--max-pending", "4");
  const stalled = [];
  for (let client = 0; client < 8; client++) stalled.push(await raw(`content-length: ${MIB}`, Buffer.alloc(MIB - 1)));
  for (let client = 0; client < 8; client++) await raw("content-length: 99", "[");
  expect((await post(rowOf(1))).status).toBe(200);
  await sleep(2300);
  const answer = await (await post(rowOf(MIB - 100))).json();
  expect(answer.out[0].note).toHaveLength(MIB - 100);
  const [told] = await Promise.race(stalled.map((socket) => once(socket.resume(), "data")));
  expect(String(told)).toMatch(/^HTTP\/1.1 408/);
});

test("answers that are never read are dropped when their room is needed", async () => {
  // Each answer is 100 times its request.
  const { post, raw, metric } = await serving(
    { "p.yaml": "steps: { parts: { use: split, with: { column: card, to: rows, into: part } } }" },
    ...["--max-body", "2"],
  );
  const body = JSON.stringify({ card: Array(200).fill("1").join(), note: "x".repeat(50_000) });
  const answered = () => metric('sluiceway_requests_total{status="200"}');
  const clients = [];
  for (let client = 1; client <= 12; client++) {
    clients.push(await raw(`content-length: ${body.length}\r\nconnection: close`, body));
    await vi.waitFor(async () => expect(await answered()).toBe(client), 30_000);
  }
  expect((await (await post(body)).json()).out).toHaveLength(200);
  const sizes = await Promise.all(
    clients.map(async (socket) => {
      await new Promise((resolve) => (socket.resume().closed ? resolve() : socket.on("close", resolve)));
      return socket.bytesRead;
    }),
  );
  // Twice the budget of 16 MiB has room for three answers of 10 MB.
  expect(sizes.filter((size) => size > 10_000_000).length).toBeLessThanOrEqual(3);
});

test("requests whose clients have left are not worked on", async () => {
  let release = (_body) => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const api = await server(() => released);
  const { raw, metric, output } = await serving(
    {
      "p.yaml": `steps: { found: { use: http-lookup, with: { url: "${api.origin}/{n}" } } }`,
      "grants.yaml": `plugins: { http-lookup: { http: [{ origin: "${api.origin}", methods: [GET] }] } }`,
    },
    "--no-batching",
  );
  const inFlight = (count) =>
    vi.waitFor(async () => expect(await metric("sluiceway_requests_in_flight")).toBe(count), 30_000);
  const clients = [];
  for (let n = 10; n < 50; n++) clients.push(await raw("content-length: 8", `{"n":${n}}`));
  await inFlight(40);
  for (const socket of clients) socket.destroy();
  await sleep(200);
  await metric("sluiceway_requests_in_flight");
  release("1");
  await inFlight(0);
  expect(api.requests.length).toBeLessThanOrEqual(4);
  expect(await metric('sluiceway_requests_total{status="499"}')).toBe(40);
  expect(output.stderr).not.toMatch(/error/i);
});

test("a request with too many keys or columns is refused before it is planned", async () => {
  const { post } = await serving(MASK);
  const names = (count) => ["card", ...Array.from({ length: count - 1 }, (_, at) => `k${at}`)];
  const object = (count) => Object.fromEntries(names(count).map((name) => [name, "1"]));
  for (const [body, type] of [
    [JSON.stringify(object(20_000))],
    [JSON.stringify({ card: "1", inner: object(200_000) })],
    [`${names(20_000)}\n`, "text/csv"],
  ]) {
    const response = await post(body, type);
    expect([response.status, await response.text()]).toEqual([413, expect.stringContaining("too-many-columns")]);
  }
  expect((await post(JSON.stringify(object(2000)))).status).toBe(200);
});
