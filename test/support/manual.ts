import { readdirSync, readFileSync } from "node:fs";
import { packagePath } from "../../host/src/support/paths.ts";

/** From the checkout's root. */
export const PAGES = [
  "README.md",
  ...readdirSync(packagePath("docs")).flatMap((file) => (file.endsWith(".md") ? `docs/${file}` : [])),
];

/** Each fenced block that names its language, with the file that the text before it names last. */
export function blocksOf(page: string) {
  const blocks = readFileSync(packagePath(page), "utf8").matchAll(/(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```/gs);
  return [...blocks].map(([, file, language, body]) => ({ file, language, body }));
}
