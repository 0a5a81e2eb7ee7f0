import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes the licence of each library that has code among `bundledFiles`, as those licences require. */
export function buildNotices(bundledFiles: string[]): void {
  const folders = new Set(bundledFiles.flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  const notices = [...folders].map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    const text = file ? readFileSync(join(folder, file), "utf8").trim() : "The package has no licence file.";
    return `## ${name} ${version} (${license})\n\n${text}\n`;
  });
  writeFileSync("dist/NOTICES.md", ["# Libraries bundled in Sluiceway\n", ...notices.sort()].join("\n"));
}
