import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { PAGES } from "../support/manual.ts";

const prose = (path: string) => readFileSync(path, "utf8").replace(/```.*?```/gs, "");
const anchors = (path: string) =>
  [...prose(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link in the manual leads to a file and a heading that exist", () => {
  const links = PAGES.flatMap((page) =>
    [...prose(packagePath(page)).matchAll(/\]\(([^):#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
      page,
      file,
      anchor,
    })),
  );
  const broken = links.filter(({ page, file, anchor }) => {
    const target = packagePath(file ? join(dirname(page), file) : page);
    return !existsSync(target) || (anchor && !anchors(target).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(50);
  expect(broken).toEqual([]);
});

test("the files that the architecture page walks through exist", () => {
  const sources = readdirSync(packagePath("host/src"), { recursive: true }).map((name) => `/${name}`);
  const named = [...readFileSync(packagePath("docs/architecture.md"), "utf8").matchAll(/`([\w/-]+\.ts)`/g)];
  expect(named.length).toBeGreaterThan(20);
  expect(named.map(([, name]) => name).filter((name) => !sources.some((path) => path.endsWith(`/${name}`)))).toEqual(
    [],
  );
});
