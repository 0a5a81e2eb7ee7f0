// A plugin author's life, with only the packed package.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { KINDS } from "../../host/src/contract/documents.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { blocksOf } from "../support/manual.ts";
import { exec, installPackage } from "../support/package.ts";
import "../support/rust.ts";

const home = await installPackage("tarball");
afterAll(() => rmSync(home, { recursive: true, force: true }));

const sluiceway = (...args) => exec(home, join(home, "node_modules/.bin/sluiceway"), ...args);

const OUTPUT = {
  source: "number,square\n1,1\n2,4\n3,9\n4,16\n5,25\n",
  transform: 'Émilie,Paris,42,"Hello, Émilie!"\n',
  sink: "Ada\nGrace\nÉmilie\nAlan\n",
  parser: "key,value\nhost,example.com\nport,8080\nowner,Émilie\n",
  exporter: "<tr><td>Alan<td>London<td>41\n</table>\n",
  function: "city,age_spread\nLondon,5\nNew York,0\nParis,0\n",
};

describe.concurrent.each(["as", "rust"])("in %s", (language) => {
  test.sequential.each(KINDS)("a new %s builds, passes its tests and runs", async (kind) => {
    const folder = `${language}-${kind}`;
    await sluiceway("new", folder, "--kind", kind, "--lang", language);
    expect((await sluiceway("build", folder)).stderr).not.toContain("warning");
    expect((await sluiceway("test", folder)).stdout).toContain("pass  conformance: memory");
    await sluiceway("run", `${folder}/pipeline.yaml`);
    const [written] = readdirSync(join(home, folder, "out"));
    expect(readFileSync(join(home, folder, "out", written), "utf8")).toContain(OUTPUT[kind]);
  });
});

test.each(KINDS)("an editor resolves the types of a new %s, and sees a mistake in it", async (kind) => {
  const folder = `typed-${kind}`;
  await sluiceway("new", folder, "--kind", kind);
  writeFileSync(join(home, folder, "plugin.as.ts"), "plugin({ name: 1 });\n", { flag: "a" });
  const printed = await exec(home, packagePath("node_modules/.bin/tsc"), "-p", folder).catch(String);
  // The SDK itself has generics that only the AssemblyScript compiler follows.
  const own = printed.split("\n").filter((line) => line.startsWith(folder) || line.startsWith("error"));
  expect(own).toEqual([expect.stringContaining("'number' is not assignable to type 'string'")]);
});

test.concurrent.each(["tutorial-as.md", "tutorial-rust.md"])("%s works as written", async (page) => {
  const folder = join(home, page);
  mkdirSync(folder);
  const blocks = blocksOf(`docs/${page}`);
  expect(blocks.filter(({ language }) => language === "sh")).toHaveLength(4);
  for (const [index, { file, language, body }] of blocks.entries()) {
    if (language === "diff") {
      const [before, after] = body.split("\n").map((line) => line.slice(1));
      writeFileSync(join(folder, file), readFileSync(join(folder, file), "utf8").replace(before, after));
    } else if (file) {
      writeFileSync(join(folder, file), body);
    } else if (language === "sh") {
      const shown = blocks[index + 1].body;
      const run = exec(folder, "bash", "-ec", `exec 2>&1\n${body}`).then(({ stdout }) => stdout);
      const printed = await (shown.includes("error[") ? run.then(() => "It passed.", String) : run);
      expect(printed.split("\n").map((line) => line.trimEnd())).toEqual(
        expect.arrayContaining(shown.trimEnd().split("\n")),
      );
    }
  }
});

test("the vitest example in testing.md passes against the package's own entry", async () => {
  await sluiceway("new", "greet");
  writeFileSync(
    join(home, "greet.test.ts"),
    blocksOf("docs/testing.md").find(({ language }) => language === "ts").body,
  );
  const { stdout } = await exec(
    home,
    packagePath("node_modules/.bin/vitest"),
    "run",
    "greet.test.ts",
    "--reporter",
    "json",
  );
  expect(JSON.parse(stdout)).toMatchObject({ numPassedTests: 1, success: true });
});

test("exif builds from the package and turns the example's photos into places", async () => {
  const installed = "node_modules/sluiceway";
  expect((await sluiceway("test", `${installed}/plugins/exif`)).stdout).toContain("pass  reads the camera");
  await sluiceway("run", `${installed}/examples/photos/pipeline.yaml`, "--param", "out=places");
  expect(readFileSync(join(home, "places/places.csv"), "utf8")).toBe(
    "name,latitude,longitude\nindoors.jpg,,\nreykjavik.jpg,64.15,-21.95\nsydney.jpg,-33.85,151.2\n",
  );
  expect(JSON.parse(readFileSync(join(home, "places/broken.jsonl"), "utf8"))).toMatchObject({
    name: "broken.jpg",
    _error: { code: "broken-image" },
  });
});
