// How jco is asked for a component's bindings, and the edits that the sandbox makes to them.
import manifest from "../../../package.json" with { type: "json" };
import { runError } from "../support/errors.ts";

export const JCO_VERSION: string = manifest.devDependencies["@bytecodealliance/jco-transpile"];

export const JCO_OPTIONS = {
  name: "plugin",
  instantiation: "sync",
  perfSyncFastPath: true,
  emitTypescriptDeclarations: false,
  base64Cutoff: 0,
};

interface Edit {
  name: string;
  find: RegExp;
  replace: string;
  /** Bindings that match this must take the edit. Without it, all must. */
  when?: RegExp;
}

// jco copies whatever lengths a guest names, and lists may overlap, so one page of memory can stand for
// gigabytes. The first edits send every list that crosses through gate.ts, which counts before it allocates.
export const EDITS: Edit[] = [
  {
    name: "lift byte lists",
    find: /(new \w+Array\(memory\d+\.buffer, ptr\d+, len\d+\))\.slice\(\)/g,
    replace: "$$gate.take($1)",
  },
  {
    name: "lower byte lists",
    find: /^\s*valData(\d+) = new Uint8Array\(val\1\.buffer .*\s*(.*)\.set\(valData\1\);/gm,
    replace: "$$gate.fill($2, val$1);",
  },
  {
    name: "defer post-return",
    find: /(postReturn\d+)\(ret\)/g,
    replace: "$$gate.release($1, ret)",
    when: /\bpostReturn\d+\([^)]/,
  },
  { name: "lift strings", find: /new \w+Array\(buffer\d+, ptr\d+, len\d+\)/g, replace: "$$gate.text($&)" },
  {
    name: "lift other lists",
    find: /for \(let i = 0; i < (len\d+); i\+\+\)/g,
    replace: "$$gate.items($1); $&",
    when: /\bresult\d+\.push\(/,
  },
  {
    name: "mark host calls",
    find: /^\s*_checkMayLeave\(/gm,
    replace: "$$gate.beginHostCall(); $&",
    when: /trampoline\d+ = function\s*\(|function _?trampoline\d+\(/,
  },
  // Without JSPI this throws, and to word the error V8 parses all the bindings again, for each instance.
  { name: "drop JSPI", find: /WebAssembly\.promising\(/g, replace: "(", when: /\.promising\(/ },
  { name: "drop _util", find: /^export const _util = .*/m, replace: "", when: /const _util\b/ },
  // V8 compiles a function in brackets at once, so it gets into the recorded bytecode.
  { name: "return instantiate", find: /^export (function instantiate\([\s\S]*)/m, replace: "return ($1)" },
  { name: "drop indentation", find: /^\t+/gm, replace: "" },
];

/** Ways to read a length that the guest chose. Names from a component hold no bracket, so they cannot match. */
const UNGATED = [
  /(?<!\$gate\.(?:take|text|fill)\()new (?!DataView)\w+\((?:memory\d+\.buffer|buffer\d+)\b/,
  /(?<!new \w+)\((?:memory\d+\.buffer|buffer\d+),/,
  /\bbuffer\d*\.slice\(/,
  /(?<!\$gate\.items\(len\d+\); )for \([^;\n]*; \w+ < len\d+;/,
  /\bpostReturn\d+\([^)]/,
];

/** Gives a script that evaluates to a function of the gate. Throws unless every list in it passes the gate. */
export function editBindings(source: string): string {
  let edited = source;
  for (const { name, find, replace, when } of EDITS) {
    const before = edited;
    edited = before.replace(find, replace);
    if (edited === before && (when?.test(source) ?? true)) throw unsafe(`the edit "${name}" does not apply`);
  }
  for (const pattern of UNGATED) {
    const found = pattern.exec(edited);
    if (found) throw unsafe(`\`${found[0]}\` would use the plugin's memory unchecked`);
  }
  return `(function ($gate) { "use strict";\n${edited}\n})`;
}

function unsafe(reason: string): Error {
  const advice = "Check that the plugin's strings are UTF-8, and otherwise reinstall Sluiceway.";
  return runError("unsafe-bindings", `The plugin's bindings cannot be made safe: ${reason}. ${advice}`);
}
