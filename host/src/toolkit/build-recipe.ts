// What decides how sources build, besides the sources. All of it is in the key of the build cache.

/** Rises whenever the code that drives the compiler changes what it makes. */
export const REVISION = 5;

/** Edits to the compiler's standard library: in which file, what, and by what. */
export const LIBRARY_EDITS: [file: string, old: string, replacement: string][] = [
  // The allocator traps without a word when memory cannot grow, and the host must be able to name the limit.
  ["rt/tlsf", "(pagesNeeded) < 0) unreachable();", '(pagesNeeded) < 0) abort("out of memory");'],
  // The optimiser inlines nothing that can abort, so every checked array access would be a call.
  ["array", '@operator("[]") ', '@inline @operator("[]") '],
  ["array", '@operator("[]=") ', '@inline @operator("[]=") '],
  ["staticarray", '@operator("[]") ', '@inline @operator("[]") '],
  ["staticarray", '@operator("[]=") ', '@inline @operator("[]=") '],
];

export function editLibrary(files: Record<string, string>): void {
  for (const [file, old, replacement] of LIBRARY_EDITS) {
    assertEditable(files[file]?.split(old).length === 2, `${file}.ts does not have \`${old}\` once`);
    files[file] = files[file].replace(old, replacement);
  }
}

/** The edits reach into the compiler, so they hold only for the version that package.json pins. */
export function assertEditable(holds: boolean, otherwise: string): void {
  if (!holds) throw new Error(`This AssemblyScript is not the one that Sluiceway pins: ${otherwise}. Reinstall.`);
}
