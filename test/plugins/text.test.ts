import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { SEEDED } from "../batch/arbitraries.ts";
import { columnAfter, runStep } from "./support.ts";

const texts = (a: (string | null)[]) => Batch.fromColumns({ a }, { a: "text" });

describe("mask", () => {
  test("keeps the last four characters, and hides a short value whole", async () => {
    const input = texts(["4111111111111234", "1234", "12345", "", null]);
    expect(await columnAfter("mask", { columns: ["a"] }, input, "a")).toEqual([
      "xxxxxxxxxxxx1234",
      "xxxx",
      "x2345",
      "",
      null,
    ]);
  });

  test.each([0, 1, 4, 30])("counts code points of any size, keeping %i", async (keep) => {
    const values = fc.sample(fc.string({ unit: "binary", maxLength: 300, size: "max" }), { ...SEEDED, numRuns: 300 });
    const expected = values.map((value) => {
      const points = [...value];
      const shown = points.length > keep ? keep : 0;
      return "•".repeat(points.length - shown) + points.slice(points.length - shown).join("");
    });
    expect(await columnAfter("mask", { columns: ["a"], keep, char: "•" }, texts(values), "a")).toEqual(expected);
  });

  test.each([0, 1, 4, 30])("masks ASCII of any length among nulls, keeping %i", async (keep) => {
    const values = fc.sample(fc.option(fc.string({ maxLength: 70, size: "max" })), { ...SEEDED, numRuns: 500 });
    const expected = values.map((value) => {
      const shown = value && value.length > keep ? keep : 0;
      return value && "x".repeat(value.length - shown) + value.slice(value.length - shown);
    });
    expect(await columnAfter("mask", { columns: ["a"], keep }, texts(values), "a")).toEqual(expected);
  });

  test("masks a column of numbers as its text", async () => {
    const input = Batch.fromColumns({ a: [4111111111111234n] });
    expect(await columnAfter("mask", { columns: ["a"] }, input, "a")).toEqual(["xxxxxxxxxxxx1234"]);
  });
});

test("card-type names the network from the first digits", async () => {
  const cards = {
    "4111 1111": "Visa",
    "55-00": "Mastercard",
    "2221": "Mastercard",
    "2721": "Other",
    "3782": "American Express",
    "3056": "Diners Club",
    "6011": "Discover",
    "6500": "Discover",
    "3530": "JCB",
    "6200": "UnionPay",
    "4": "Other",
    "n/a": "Other",
  };
  const input = texts([...Object.keys(cards), null]);
  expect(await columnAfter("card-type", { column: "a" }, input, "card_type")).toEqual([...Object.values(cards), null]);
});

test("concat joins any types, leaves out nulls, and is null when all are", async () => {
  const input = Batch.fromColumns({ a: ["x", null, null, ""], b: [1n, 2n, null, 3n] });
  const joined = await columnAfter("concat", { columns: ["a", "b"], delimiter: "→", into: "c" }, input, "c");
  expect(joined).toEqual(["x→1", "2", null, "→3"]);
});

describe("split", () => {
  const input = "id,a\n1,x--y--z\n2,x\n3,\n4,--\n";

  test("into columns loses nothing: the last takes what is left", async () => {
    const { lines } = await runStep("split", { column: "a", delimiter: "--", into: ["p", "q"] }, input);
    expect(lines).toEqual(["id,a,p,q", "1,x--y--z,x,y--z", "2,x,x,", "3,,,", '4,--,"",""']);
  });

  test("into rows carries the other columns, and keeps a null's row", async () => {
    const { lines } = await runStep("split", { column: "a", delimiter: "--", to: "rows" }, input);
    expect(lines).toEqual(["id,a", "1,x", "1,y", "1,z", "2,x", "3,", '4,""', '4,""']);
  });

  test("reports all its issues at once", async () => {
    const run = runStep("split", { column: "a", delimiter: "", to: "rows", into: ["p", "q"] }, input);
    await expect(run).rejects.toThrow(/Name one column.*cannot be empty/s);
  });
});

describe("reverse", () => {
  test("adds a twin of each text column and of no other", async () => {
    const { out } = await runStep("reverse", {}, Batch.fromRows([{ a: "abc", n: 1, b: null }], { b: "text" }));
    expect(out.toRows()).toEqual([{ a: "abc", n: 1, b: null, "a.reversed": "cba", "b.reversed": null }]);
  });

  test("agrees with Intl.Segmenter on what a character is", async () => {
    // One of each kind that the rules tell apart, all old enough for every Node to know.
    const kinds = [
      ..."a \r\n\0é\u0301\u200d\u200c\ufe0f👩❤🏽🇩🇪\u0600\u0903\u0915\u094d\u093c\u1100\u1161\u11a8가각\u{e0067}",
    ];
    const any = fc.string({ unit: fc.constantFrom(...kinds), maxLength: 8 });
    const values = ["👩🏽‍❤️‍👩🇩🇪🇫🇷1️⃣", "a\r\nb", "क्षि", ...fc.sample(any, { ...SEEDED, numRuns: 20_000 })];
    const segmenter = new Intl.Segmenter("en");
    const expected = values.map((value) =>
      [...segmenter.segment(value)]
        .map(({ segment }) => segment)
        .reverse()
        .join(""),
    );
    expect(await columnAfter("reverse", {}, texts(values), "a.reversed")).toEqual(expected);
  });
});
