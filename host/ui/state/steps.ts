// What a person does to steps.
import { useMemo } from "react";
import type { Manifest } from "../../src/contract/documents.ts";
import type { Edit, Written } from "../../src/server/workbench/api.ts";
import { asking, queryClient, useOutline } from "./queries.ts";
import { call, upload } from "./server.ts";
import { commit, draftOf, edited, inTurn, select, useStore } from "./store.ts";
import { adding, joining, type Link, parting, removing, renaming, type Step, stepsOf } from "./wiring.ts";
import type { Mapping } from "./written.ts";

const { getState: get, setState: set } = useStore;

export function useSteps(): Step[] {
  const content = useStore(({ now }) => now.content);
  const views = useOutline().data?.steps;
  return useMemo(() => stepsOf(content, views ?? []), [content, views]);
}

/** Works from the plan of the present text, which may be newer than the one on screen. */
function rewire(change: (steps: Step[]) => { edits: Edit[]; selected?: string }): Promise<void> {
  return inTurn(async () => {
    const outline = await queryClient.fetchQuery(asking("outline", draftOf(), get().stamp));
    const { edits, selected } = change(stepsOf(get().now.content, outline.steps));
    commit(await edited(edits));
    if (selected !== undefined) select(selected);
  });
}

function rewireStep(id: string, edits: (step: Step, steps: Step[]) => Edit[], selected?: string): Promise<void> {
  return rewire((steps) => ({ edits: steps.flatMap((step) => (step.id === id ? edits(step, steps) : [])), selected }));
}

export const join = (id: string, link: Link) => rewireStep(id, (step) => joining(step, link));
export const part = (id: string, link: Link) => rewireStep(id, (step) => parting(step, link));
export const removeStep = (id: string) => rewireStep(id, (step, steps) => removing(steps, step));
export const renameStep = (id: string, to: string) => rewireStep(id, (_, steps) => renaming(steps, id, to), to);

/** Adds a step that reads the selected port, or else the last step that gives rows. A format becomes a `read` or `write`. */
export function addStep(use: string, { kinds }: Pick<Manifest, "kinds">, properties?: Mapping): Promise<void> {
  const role = kinds.transform ?? kinds.sink;
  if (!role && !kinds.source) {
    const [step, kind] = kinds.parser ? ["read", "source"] : ["write", "sink"];
    return addStep(step, { kinds: { [kind]: {} } }, { format: use });
  }
  return rewire((steps) => {
    const { selected, port } = get();
    const giving = steps.filter(({ id, view }) => view?.kind !== "sink" || (id === selected && port === "errors"));
    const feed = giving.find(({ id }) => id === selected) ?? giving.at(-1);
    const takesRows = role?.inputs?.some(({ process }) => !process) ?? role !== undefined;
    const from = feed && (feed.id === selected && port && port !== "out" ? `${feed.id}.${port}` : feed.id);
    const keys = { ...(takesRows && from && { from }), ...(properties && { with: properties }) };
    const { id, edits } = adding(steps, use, keys);
    return { edits, selected: id };
  });
}

export function readFile(path: string): Promise<void> {
  set({ tab: "Preview" });
  return addStep("read", { kinds: { source: {} } }, { path });
}

/** Copies a file into the folder, and gives its name there unless that failed. */
export async function keepFile(dropped: File): Promise<string | undefined> {
  let name: string | undefined;
  await inTurn(async () => {
    name = await upload(get().file, dropped);
    await queryClient.invalidateQueries({ queryKey: ["list"] });
  });
  return name;
}

/** A plugin only joins the palette; any other file gets a step that reads it. */
export async function dropFiles(files: File[]): Promise<void> {
  for (const file of files) {
    const name = await keepFile(file);
    if (name && !name.endsWith(".wasm")) await readFile(name);
  }
}

/** The value and all that the plugin's handlers set because of it are one change, so one undo takes them back. */
export function setProperty(step: string, property: string, value: Written, watched: boolean): Promise<void> {
  const path = ["steps", step, "with", property];
  return inTurn(async () => {
    let next = await edited([{ path, value }]);
    try {
      if (watched) next = await call("changed", { ...draftOf(), text: next.text, step, property });
    } finally {
      commit(next, path.join("."));
    }
  });
}
