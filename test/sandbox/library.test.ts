import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { readManifest } from "../../host/src/contract/read.ts";
import { installPlugin } from "../../host/src/sandbox/install.ts";
import { DEFAULT_LIMITS, loadFactory } from "../../host/src/sandbox/instance.ts";
import {
  addInstalled,
  installedUses,
  listInstalled,
  removeInstalled,
  resolveInstalled,
} from "../../host/src/sandbox/library.ts";
import { loadComponent } from "../../host/src/sandbox/load.ts";
import { pluginFolder, watPlugin } from "../support/wat.ts";

const { folder, save } = pluginFolder();
process.env.SLUICEWAY_LIBRARY = join(folder, "library");
beforeEach(() => rmSync(join(folder, "library"), { recursive: true, force: true }));

const plugin = await watPlugin();
const add = (version, name = "geo") => addInstalled(Buffer.from(version), { name, version });
const versionOf = (use) => readFileSync(resolveInstalled(use), "utf8");

async function describe(path) {
  const factory = await loadFactory(await loadComponent(path), DEFAULT_LIMITS);
  return readManifest(factory.create({}, { step: "", plugin: path }).call("lifecycle", "describe"));
}

/** A package each of whose scripts would leave a mark. */
function tarball(files) {
  rmSync(join(folder, "package"), { recursive: true, force: true });
  mkdirSync(join(folder, "package"));
  const mark = `touch ${join(folder, "ran")}`;
  const scripts = Object.fromEntries(
    ["preinstall", "install", "postinstall", "prepare", "prepack"].map((name) => [name, mark]),
  );
  save("package/package.json", JSON.stringify({ name: "fixture", version: "1.0.0", scripts }));
  for (const [name, content] of Object.entries(files)) save(`package/${name}`, content);
  execFileSync("tar", ["-czf", "fixture.tgz", "package"], { cwd: folder });
  return join(folder, "fixture.tgz");
}

test("the newest version within a major is used, and majors live side by side", () => {
  for (const version of ["1.9.0", "1.10.0-rc.1", "1.10.0", "2.0.0", "1.2.3"]) add(version);
  expect([versionOf("geo@1"), versionOf("geo@2")]).toEqual(["1.10.0", "2.0.0"]);
  expect(installedUses()).toEqual(["geo@2", "geo@1"]);
  expect([resolveInstalled("geo@3"), resolveInstalled("geo")]).toEqual([undefined, undefined]);
});

test("a version's bytes cannot be replaced", () => {
  expect(add("1.0.0")).toEqual(add("1.0.0"));
  expect(() => addInstalled(Buffer.from("other"), { name: "geo", version: "1.0.0" })).toThrow("uninstall geo@1.0.0");
  expect(versionOf("geo@1")).toBe("1.0.0");
});

test("removal takes a version, a major or a whole plugin", () => {
  for (const version of ["1.0.0", "1.1.0", "2.0.0", "2.1.0", "3.0.0"]) add(version);
  add("1.0.0", "other");
  removeInstalled("geo@1.1.0");
  expect(versionOf("geo@1")).toBe("1.0.0");
  expect(removeInstalled("geo@2")).toHaveLength(2);
  removeInstalled("geo");
  expect(installedUses()).toEqual(["other@1"]);
  expect(() => removeInstalled("other@1.0.1")).toThrow('Did you mean "other@1.0.0"?');
});

test("a file, a folder and a tarball install under the manifest's name", async () => {
  for (const source of [save("any.wasm", plugin), tarball({ "plugin.wasm": plugin }), join(folder, "package")]) {
    expect(await installPlugin(source, describe)).toMatchObject({ use: "fixture@1", version: "1.0.0" });
    expect(readFileSync(resolveInstalled("fixture@1")).equals(plugin)).toBe(true);
    removeInstalled("fixture");
  }
});

test("a package comes from the registry, and none of its scripts run", async () => {
  const archive = readFileSync(tarball({ "plugin.wasm": plugin }));
  const registry = createServer((request, response) => {
    const versions = {
      "1.0.0": { name: "fixture", version: "1.0.0", dist: { tarball: `http://${request.headers.host}/fixture.tgz` } },
    };
    if (request.url === "/fixture.tgz") response.end(archive);
    else if (request.url === "/fixture")
      response.end(JSON.stringify({ name: "fixture", "dist-tags": { latest: "1.0.0" }, versions }));
    else response.writeHead(404).end("{}");
  });
  await new Promise((resolve) => registry.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    registry.close();
    vi.unstubAllEnvs();
  });
  const settings = {
    registry: `http://127.0.0.1:${registry.address().port}`,
    cache: join(folder, "npm"),
    noproxy: "127.0.0.1",
    update_notifier: "false",
  };
  for (const [name, value] of Object.entries(settings)) {
    vi.stubEnv(`NPM_CONFIG_${name.toUpperCase()}`, undefined);
    vi.stubEnv(`npm_config_${name}`, value);
  }

  expect((await installPlugin("fixture@1", describe)).use).toBe("fixture@1");
  expect(existsSync(join(folder, "ran"))).toBe(false);
  await expect(installPlugin("absent", describe)).rejects.toMatchObject({ code: "package-unavailable" });
});

test.each([
  ["what is no component", () => save("text.wasm", "text"), /text\.wasm: .*not a WebAssembly component/],
  ["a package without a plugin", () => tarball({ "other.wasm": plugin }), "has no plugin.wasm"],
  ["what is no tarball", () => save("text.tgz", "text"), "not an npm tarball"],
  ["a git repository", () => "git+file:///none", "cannot be installed"],
  ["a git repository behind a name", () => "fixture@git+file:///none", "cannot be installed"],
  ["an option for npm", () => "--version", "cannot be installed"],
])("%s is refused, and nothing is installed", async (_, source, message) => {
  await expect(installPlugin(source(), describe)).rejects.toThrow(message);
  expect(listInstalled()).toEqual([]);
});
