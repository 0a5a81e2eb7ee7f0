import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { log } from "../../examples/connectors/log-source.mjs";
import { outbox } from "../../examples/connectors/outbox-sink.mjs";
import { defineSink, defineSource } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { checkSink, checkSource } from "../../host/src/toolkit/testing/index.ts";
import { failureOf, folderWith } from "../support/run.ts";

const ROWS = [1, 2, 3, 4].map((n) => ({ n }));
const failedChecks = async (checking) => (await failureOf(checking)).problems.map(({ message }) => message);

describe("the examples", () => {
  test("the source passes every check", async () => {
    const passed = await checkSource(log, () => {
      const path = folderWith({ "a.log": "" }).at("a.log");
      let line = 0;
      const add = () =>
        ["é".repeat(70), "", "plain text, long enough to end a batch of sixty-four bytes soon"].map((text) => {
          appendFileSync(path, `${text}\n`);
          return { line: ++line, text };
        });
      return { with: { path, poll: 0.01 }, rows: add(), add };
    });
    expect(passed).toEqual(["rows", "preview", "resume", "rerun", "follow"]);
  });

  test("the sink passes every check", async () => {
    const passed = await checkSink(outbox, () => {
      const folder = folderWith();
      const names = () => (existsSync(folder.at("out")) ? folder.list("out") : []);
      const stored = () => names().flatMap((name) => (name.startsWith(".") ? [] : folder.rows(`out/${name}`)));
      return { with: { folder: folder.at("out") }, rows: ROWS, stored };
    });
    expect(passed).toEqual(["rows", "empty", "failure", "resume", "rerun"]);
  });

  test.each(["log-source", "outbox-sink"])("%s is under 60 lines, on the public API alone", (name) => {
    const text = readFileSync(packagePath(`examples/connectors/${name}.mjs`), "utf8");
    expect(text.split("\n").length).toBeLessThan(60);
    expect(text.match(/(?<=from ")(?!node:)[^"]+/g)).toEqual(["sluiceway"]);
  });
});

describe("the suite finds a sink that", () => {
  function check(methods) {
    let store: { visible: object[]; drafts: Record<string, object[]> };
    const open = ({ id, lastCheckpoint }) => {
      const own = { ...store, id, next: lastCheckpoint + 1 };
      const draft = () => `${id} ${own.next}`;
      return {
        write(batch) {
          own.drafts[draft()] = [...(own.drafts[draft()] ?? []), ...batch.toRows()];
        },
        checkpoint: () => `${id} ${own.next++}`,
        commit: (key) => own.visible.push(...(own.drafts[key]?.splice(0) ?? [])),
        ...methods(own, () => delete own.drafts[draft()]),
      };
    };
    return checkSink(defineSink({ description: "", configure: () => ({ open }) }), () => {
      store = { visible: [], drafts: {} };
      return { rows: ROWS, stored: () => store.visible };
    });
  }

  test("shows rows before their commit", async () => {
    const checking = check(({ visible }) => ({ write: (batch) => void visible.push(...batch.toRows()) }));
    expect(await failedChecks(checking)).toEqual([
      expect.stringMatching(/^failure: .*should not be there/),
      expect.stringMatching(/^resume: after a crash after the sink's write 1.*there twice/),
    ]);
  });

  test("commits twice", async () => {
    const checking = check(({ visible, drafts }, discard) => {
      discard();
      return { commit: (key) => visible.push(...(drafts[key] ?? [])) };
    });
    expect(await failedChecks(checking)).toEqual([expect.stringMatching(/^resume: .*there twice/)]);
  });

  test("discards unprepared rows only when it is closed", async () => {
    const checking = check((_, discard) => ({ close: discard }));
    expect(await failedChecks(checking)).toEqual([expect.stringMatching(/^resume: .*there twice/)]);
  });
});

describe("the suite finds a source that", () => {
  function check(reader) {
    let rows: object[];
    const configure = () => ({ columns: { n: "int32" }, incremental: true, open: (own) => reader(rows, own.position) });
    return checkSource(defineSource({ description: "", configure }), () => {
      rows = [...ROWS];
      return { rows: ROWS, add: () => rows.slice(rows.push({ n: 5 }) - 1) };
    });
  }

  test("is one row ahead of itself", async () => {
    const checking = check((rows, position = 0) => {
      let next = position;
      return { read: () => (next < rows.length ? [rows[next++]] : undefined), checkpoint: () => next + 1 };
    });
    expect(await failedChecks(checking)).toEqual([
      expect.stringMatching(/^resume: .*is missing/),
      expect.stringMatching(/^rerun: .*is missing: {"n":"5"}/),
    ]);
  });

  test("takes rows away as it reads", async () => {
    const checking = check((rows) => ({ read: () => (rows[0] ? rows.splice(0, 1) : undefined), checkpoint: () => 0 }));
    expect((await failedChecks(checking)).map((message) => message.split(":")[0])).toEqual(["preview", "resume"]);
  });
});
