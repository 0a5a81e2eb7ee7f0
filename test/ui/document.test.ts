import fc from "fast-check";
import { expect, test } from "vitest";
import { editText } from "../../host/src/server/workbench/document.ts";

const FILE = `# Rides, cleaned.
params:
  zip: 00501 # keeps its zeros
  empty:

steps:
  # The source.
  rides:
    use: read
    with: { path: "rides.csv", skip: 1.10 }
  masked:
    use: mask
    with:
      columns:
        - card # the number
        - holder
      keep: 4 # digits
      id: 228930314431312345
`;

const set = (text, path, value) => editText(text, [{ path: path.split("."), value }]).text;

test("an edit changes its own value and no other byte", () => {
  expect(set(FILE, "steps.masked.with.keep", "6")).toBe(FILE.replace("keep: 4", "keep: 6"));
  const windows = FILE.replaceAll("\n", "\r\n");
  expect(set(windows, "steps.masked.with.keep", "6")).toBe(windows.replace("keep: 4", "keep: 6"));
});

test("a changed list keeps the comments of the items that stay", () => {
  expect(set(FILE, "steps.masked.with.columns", ["card", "cvv"])).toBe(FILE.replace("- holder", "- cvv"));
});

test("a renamed step keeps its place and its comment", () => {
  expect(editText(FILE, [{ path: ["steps", "rides"], rename: "trips" }]).text).toBe(
    FILE.replace("  rides:", "  trips:"),
  );
  expect(() => editText(FILE, [{ path: ["steps", "rides"], rename: "masked" }])).toThrow(/is taken/);
});

test("removing the last key of a mapping removes the mapping, and never the file's comments", () => {
  const text = "# Mine.\n\nsteps:\n  a:\n    use: read\n    with: { path: a.csv }\n";
  expect(set(text, "steps.a.with.path", null)).toBe("# Mine.\n\nsteps:\n  a:\n    use: read\n");
  expect(set(set(text, "steps.a", null), "steps.b", { use: "log" })).toMatch(
    /^# Mine\.\n+steps:\n {2}b:\n {4}use: log\n$/,
  );
});

test("an edit through an alias or a merge changes only that step", () => {
  const text =
    "steps:\n  a: &step { use: mask, with: &both { keep: 4, char: x } }\n  b: { use: mask, with: *both }\n  c: { <<: *step }\n";
  const { content } = editText(
    text,
    ["b", "c"].map((id) => ({ path: ["steps", id, "with", "keep"], value: id })),
  );
  expect(Object.values(content.steps).map((step) => step.with)).toEqual(
    ["4", "b", "c"].map((keep) => ({ keep, char: "x" })),
  );
  expect(() => set(text, "steps.a", null)).toThrow(/alias/);
});

test("a new top-level key goes between the file's heading and its steps", () => {
  expect(set("# Mine.\nsteps: {}\n", "params.zip", "00501")).toBe("# Mine.\nparams:\n  zip: 00501\n\nsteps: {}\n");
});

test("text that is not YAML is never edited", () => {
  expect(() => set("steps: [", "description", "x")).toThrow(/Not valid YAML/);
});

test("any value is read back as it was set", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary", maxLength: 8 }),
    fc.string(),
    fc.constantFrom("null", "~", "true", "True", "0x10", "1e3", "${a}", " ", "a: b", "a\nb"),
  );
  const key = fc.stringMatching(/^[a-z0-9 .*:-]{1,6}$/);
  const value = fc.oneof(text, fc.boolean(), fc.array(text), fc.dictionary(key, text, { noNullPrototype: true }));
  fc.assert(
    fc.property(value, fc.constantFrom("rides", "masked"), (given, id) => {
      const { content } = editText(FILE, [{ path: ["steps", id, "with", "x"], value: given }]);
      expect(content.steps[id].with.x).toEqual(given);
    }),
    { seed: 9, numRuns: 300 },
  );
});
