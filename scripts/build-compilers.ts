// Writes, for each compiler that is fetched on first use, an npm project that pins it as our own lock file does.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { COMPILERS } from "../host/src/toolkit/compilers.ts";

interface Locked {
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
}

export function buildCompilerLocks(): void {
  const locked: Record<string, Locked> = JSON.parse(readFileSync("package-lock.json", "utf8")).packages;
  for (const [name, version] of Object.entries(COMPILERS)) {
    const project = { name: `${name}-for-sluiceway`, dependencies: { [name]: version } };
    const packages: Record<string, object> = { "": project };
    const add = (dependency: string, from: string): void => {
      const path = `${from && `${from}/`}node_modules/${dependency}`;
      if (!locked[path] && !from) throw new Error(`package-lock.json lacks ${dependency}.`);
      if (!locked[path]) add(dependency, from.slice(0, Math.max(0, from.lastIndexOf("/node_modules/"))));
      else if (!packages[path]) {
        packages[path] = { ...locked[path], dev: undefined };
        const { dependencies, optionalDependencies } = locked[path];
        for (const next of Object.keys({ ...dependencies, ...optionalDependencies })) add(next, path);
      }
    };
    add(name, "");
    const folder = `dist/compilers/${name}`;
    mkdirSync(folder, { recursive: true });
    writeFileSync(`${folder}/package.json`, JSON.stringify(project));
    // npm leaves a file named package-lock.json out of a package.
    writeFileSync(`${folder}/lock.json`, JSON.stringify({ name: project.name, lockfileVersion: 3, packages }));
  }
}
