// Plugins as earlier versions built them. If one fails, mend the host: users cannot rebuild what they were given.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadPlugin } from "../../host/src/toolkit/testing/index.ts";
import { project } from "../support/cli.ts";

const versions = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));
const NAMES = [{ name: "Ada" }, { name: null }];
const GRANT = {
  digest: "any",
  write: ["./out"],
  http: [{ origin: "https://api.example.com", methods: ["POST"], secrets: ["token"] }],
};

async function thaw(version, name) {
  const { folder, read } = project({
    "plugin.wasm": brotliDecompressSync(readFileSync(join(import.meta.dirname, version, `${name}.wasm.br`))),
    "grants.yaml": JSON.stringify({ plugins: { "./plugin.wasm": GRANT } }),
  });
  const plugin = await loadPlugin(join(folder, "plugin.wasm"), { env: { TOKEN: "s3cret" } });
  onTestFinished(() => plugin.close());
  return { plugin, read };
}

const WORKS = {
  async source({ plugin }) {
    const { out } = await plugin.source({ with: { rows: 3 }, batchRows: 2 });
    expect(out.map(({ square }) => square)).toEqual([1n, 4n, 9n]);
  },
  async transform({ plugin }) {
    const { out, errors } = await plugin.transform([...NAMES, { name: " " }], { with: { column: "name" } });
    expect(out.map(({ greeting }) => greeting)).toEqual(["Hello, Ada!", null]);
    expect(errors).toMatchObject([{ _error: { code: "blank-name" } }]);
  },
  async sink({ plugin, read }) {
    await plugin.sink(NAMES, { with: { column: "name" } });
    expect(read("out/list.txt")).toBe("Ada\n");
  },
  async parser({ plugin }) {
    const { out } = await plugin.parse("a = 1\nb = é\n", { batchBytes: 4 });
    expect(out).toEqual([
      { key: "a", value: "1" },
      { key: "b", value: "é" },
    ]);
  },
  async exporter({ plugin }) {
    expect((await plugin.export(NAMES)).text).toContain("<tr><th>name\n<tr><td>Ada\n<tr><td>\n</table>");
  },
  async function({ plugin }) {
    expect(await plugin.call("initial", [["Émilie"], [null]])).toEqual(["É", null]);
    expect(await plugin.call("spread", [[4], [1], [9]], { batchRows: 1 })).toEqual([8]);
  },
};

describe.each(versions)("built by %s", (version) => {
  const pairs = ["as", "rust"].flatMap((language) => Object.keys(WORKS).map((kind) => [language, kind]));

  test.each(pairs)("the %s %s still works", async (language, kind) => {
    await WORKS[kind](await thaw(version, `${language}-${kind}`));
  });

  test("a plugin that imports every capability still reaches them", async () => {
    const { plugin } = await thaw(version, "rust-everything");
    const use = { settings: { token: { env: "TOKEN" } }, http: () => ({ body: "pong" }) };
    const answer = async (job, text, more = {}) =>
      (await plugin.transform([{ text }], { ...use, with: { job, ...more } })).out[0].answer;
    expect(await answer("http", "ping")).toBe("None pong");
    expect(await answer("files", "out/a.txt")).toBe("one two in a.txt");
    expect(await answer("cache", "a")).toBe("none");
    expect(await answer("index", "a")).toBe("A a");
    expect(await answer("facts", "now")).toBe("946684800000");
    expect(await answer("calls", "ada", { functions: ["functions"] })).toBe("Ada");
  });
});
