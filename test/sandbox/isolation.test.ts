// The limits as a user meets them: through pipelines on one host, and through the command.
import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { pluginFolder, watPlugin } from "../support/wat.ts";

const { save } = pluginFolder();
const CARDS = `card\n${"4111111111111111\n".repeat(20_000)}`;

const through = (folder, name, step) => ({
  steps: {
    cards: { use: "read", with: { path: folder.at("cards.csv") } },
    [name]: step,
    out: { use: "write", with: { path: folder.at(`${name}.csv`) } },
  },
});

test("a plugin that loops and one that allocates for ever each fail their step, while another pipeline finishes", async () => {
  const looper = save("looper.wasm", await watPlugin({ process: "(loop (br 0)) unreachable" }));
  const grow = "(loop (br_if 0 (i32.ge_s (memory.grow (i32.const 64)) (i32.const 0)))) unreachable";
  const hoarder = save("hoarder.wasm", await watPlugin({ process: grow }));
  const grants = { plugins: { [looper]: { digest: "any", limits: { "call-time": "1s" } } } };
  const [host, folder] = [await testHost({ workers: 1, grants }), folderWith({ "cards.csv": CARDS })];
  const mask = () => host.run(through(folder, "masked", { use: "mask", with: { columns: ["card"] } }));

  const [looped, hoarded] = await Promise.all([
    failureOf(host.run(through(folder, "looping", { use: looper }))),
    failureOf(host.run(through(folder, "hoarding", { use: hoarder }))),
    mask(),
  ]);
  expect(looped.code).toBe("plugin-time");
  expect(looped.message).toMatch(/step "looping": Plugin ".*looper.wasm" ran for over 1 s.*`limits.call-time`/);
  expect(hoarded.code).toBe("plugin-memory");
  expect(hoarded.message).toMatch(
    /step "hoarding": Plugin ".*hoarder.wasm" ran out of memory.*256 MiB.*`limits.memory`/,
  );
  expect(folder.list()).toEqual(["cards.csv", "masked.csv"]);
  expect(folder.read("masked.csv")).toBe(CARDS.replaceAll("411111111111", "x".repeat(12)));
  await expect(mask()).resolves.toBeDefined();
});

test("a describe that never returns ends at the deadline", async () => {
  const use = save("mute.wasm", await watPlugin({ describe: "(loop (br 0)) unreachable" }));
  const host = await testHost({ grants: { plugins: { [use]: { digest: "any", limits: { "call-time": "200ms" } } } } });
  const problems = await host.validate(through(folderWith({ "cards.csv": CARDS }), "mute", { use }));
  expect(problems).toMatchObject([{ code: "plugin-time", step: "mute" }]);
});

test("a file that is no component gets one sentence and status 2", async () => {
  const { status, stderr } = await project({ "plugin.wasm": "<html>" }).sluiceway("inspect", "./plugin.wasm");
  expect(stderr).toMatch(/^.*plugin.wasm: .*it is not a WebAssembly component\.\n$/);
  expect(status).toBe(2);
});

test("a limit on address space is named as the cause", async () => {
  const { status, stderr } = await project({ "a.csv": "a\n1\n" }).shell(
    "ulimit -v 6000000; sluiceway convert a.csv - --in format=csv",
  );
  expect(stderr).toContain("lift any `ulimit -v`");
  expect(status).not.toBe(0);
});

test("the commands install, list and remove plugins, and a broken one affects no other", async () => {
  const manifest = (version) => ({ name: "geo", version, description: `Geo ${version}.`, kinds: { transform: {} } });
  const [one, two] = await Promise.all(["1.0.0", "1.1.0"].map((version) => watPlugin({ manifest: manifest(version) })));
  const { shell } = project({ "one.wasm": one, "two.wasm": two });
  const run = (line) => shell(`export SLUICEWAY_LIBRARY=$PWD/library; ${line}`);

  const installed = await run("sluiceway install two.wasm && sluiceway install one.wasm");
  expect(installed.stderr).toMatch(/Installed geo 1.1.0. Steps get it with `use: geo@1`.*\n.*A newer version/);
  const { stdout } = await run("echo > library/v1/bad@1.0.0.wasm; sluiceway list");
  expect(stdout).toMatch(/^mask +1.0.0 +bundled/m);
  expect(stdout).toMatch(/^bad@1 +1.0.0 +broken.*\ngeo@1 +1.1.0 +installed.*\ngeo@1 +1.0.0 +superseded/m);
  expect((await run("sluiceway inspect geo@1")).stdout).toContain("Geo 1.1.0.");
  expect((await run("sluiceway uninstall geo@1.1.0 && sluiceway inspect geo@1")).stdout).toContain("Geo 1.0.0.");
});
