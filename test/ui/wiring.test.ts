import { expect, test } from "vitest";
import { editText, revisionOf } from "../../host/src/server/workbench/document.ts";
import { outlineOf } from "../../host/src/server/workbench/outline.ts";
import { AFTER, adding, joining, parting, removing, renaming, stepsOf } from "../../host/ui/state/wiring.ts";
import { folderWith, testHost } from "../support/run.ts";

const FILE = `steps:
  rides: { use: read, with: { path: rides.csv } }
  typed: { use: cast, with: { types: { fare: int32 } } }
  out: { use: write, with: { path: out.csv } }
  bad: { use: write, from: typed.errors, after: [out], if: 'typed.rejected > 0 or "typed.rows" == 1', with: { path: bad.jsonl } }
`;

/** Makes the edits, and gives what the engine then joins to each step. */
async function after(change) {
  const [host, folder] = [await testHost({ workers: 1 }), folderWith({ "rides.csv": "fare\n1\n" })];
  const plan = (text) => host.explain({ text, file: folder.at("pipeline.yaml") });
  const steps = stepsOf(revisionOf(FILE).content, outlineOf(await plan(FILE)).steps);
  const { text, content } = editText(FILE, change(Object.fromEntries(steps.map((step) => [step.id, step])), steps));
  const planned = await plan(text);
  const from = Object.fromEntries(planned.steps.map((step) => [step.id, step.from.in]));
  return { from, written: content.steps, codes: planned.problems.map(({ code }) => code) };
}

test("removing a step closes the chain, and leaves the reader of its errors unjoined", async () => {
  const { from, codes } = await after(({ typed }, steps) => removing(steps, typed));
  expect(from).toEqual({ rides: undefined, out: "rides.out", bad: undefined });
  // The condition still names the step. Only its author knows what it should say now.
  expect(codes).toEqual(["unknown-step"]);
});

test("a list under `from` is a link for each port, and stays a list", () => {
  const [, , out] = stepsOf({ steps: { a: {}, b: {}, out: { use: "write", from: ["a.errors", "b"] } } }, []);
  expect(out.links.map(({ step, port }) => `${step}.${port}`)).toEqual(["a.errors", "b.out"]);
  expect(joining(out, { input: "in", step: "a", port: "out" })[0].value).toEqual(["a.errors", "b", "a"]);
  expect(parting(out, out.links[0])[0].value).toBe("b");
});

test("parting a step from the one above does not join it again", async () => {
  const { from } = await after(({ out }) => parting(out, out.links[0]));
  expect(from.out).toBeUndefined();
});

test("joining replaces an input's link, and adds to the steps waited for", async () => {
  const { from, written } = await after(({ out, bad }) => [
    ...joining(out, { input: "in", step: "rides", port: "out" }),
    ...joining(bad, { input: AFTER, step: "rides", port: "failed" }),
  ]);
  expect(from.out).toBe("rides.out");
  expect(written.bad.after).toEqual(["out", "rides.failed"]);
});

test("renaming a step follows it into ports and conditions, but not into quoted text", async () => {
  const { from, written, codes } = await after((_, steps) => renaming(steps, "typed", "checked"));
  expect(from).toMatchObject({ out: "checked.out", bad: "checked.errors" });
  expect(written.bad.if).toBe('checked.rejected > 0 or "typed.rows" == 1');
  expect(codes).toEqual([]);
});

test("a step that takes only order is drawn waiting for the one above", async () => {
  const steps = {
    rows: { use: "generate" },
    shown: { use: "log" },
    told: { use: "notify", with: { message: "Done" } },
  };
  const { steps: views } = outlineOf(await (await testHost({ workers: 1 })).explain({ steps }));
  expect(stepsOf({ steps }, views)[2].links).toEqual([{ input: "in", step: "shown", port: "done" }]);
});

test("a new step gets a valid name that is free", () => {
  const name = (use) => adding([{ id: "mask" }], use, {}).id;
  expect(["mask", "./geo/plugin.wasm", "./3d v2.wasm", "zip@1"].map(name)).toEqual([
    "mask-2",
    "geo",
    "step-3d-v2",
    "zip",
  ]);
});
