import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { loadPlugin } from "../../host/src/toolkit/testing/index.ts";
import { project } from "../support/cli.ts";
import { buildCrate } from "../support/rust.ts";

const folder = join(process.env.SLUICEWAY_DATA, "exif");
const expected = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));

const exif = await loadPlugin(await buildCrate("plugins/exif"));
afterAll(() => exif.close());

const read = (paths) =>
  exif.transform(
    paths.map((file) => ({ file })),
    { types: { file: { kind: "file" } } },
  );
const near = (degrees) => (degrees === undefined ? null : expect.closeTo(degrees, 9));

test.each(expected)("exif agrees with exiftool on $SourceFile", async (known) => {
  const { out, errors } = await read([join(folder, known.SourceFile)]);
  expect(errors).toEqual([]);
  const [{ image, exif, latitude, longitude }] = out;
  expect({
    make: image?.make ?? null,
    model: image?.model ?? null,
    taken: exif?.taken ?? null,
    orientation: image?.orientation ?? null,
    latitude,
    longitude,
  }).toEqual({
    make: known.Make ?? null,
    model: known.Model ?? null,
    taken: known.DateTimeOriginal?.replace(/^(\d+):(\d+):(\d+) /, "$1-$2-$3T") ?? null,
    orientation: known.Orientation === undefined ? null : BigInt(known.Orientation),
    latitude: near(known.GPSLatitude),
    longitude: near(known.GPSLongitude),
  });
});

test("damaged copies of real photos give a row or a rejection, and never a trap", async () => {
  const scratch = project().folder;
  const paths = expected.flatMap(({ SourceFile }, photo) =>
    Array.from({ length: 12 }, (_, round) => {
      const bytes = readFileSync(join(folder, SourceFile)).subarray(0, round % 3 === 0 ? 20 + 97 * round : 70_000);
      for (let hit = 1; hit <= round; hit++)
        bytes[(hit * 7919 * (photo + round)) % Math.min(bytes.length, 1200)] ^= 0xff;
      const path = join(scratch, `${photo}-${round}`);
      writeFileSync(path, bytes);
      return path;
    }),
  );
  const { out, errors } = await read(paths);
  expect(out.length + errors.length).toBe(paths.length);
  expect(new Set(errors.map(({ _error }) => _error.code))).toEqual(new Set(["broken-image"]));
});
