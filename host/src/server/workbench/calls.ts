// What each of the page's calls does. All that is known about pipelines comes from the library.
import type { Host } from "../../host.ts";
import { literal } from "../../pipeline/load/params.ts";
import { isMapping } from "../../support/plain.ts";
import type { AnswerOf, Calls, Draft, RequestOf, Written } from "./api.ts";
import { catalogOf } from "./catalog.ts";
import { editText, revisionOf } from "./document.ts";
import type { Folder } from "./folder.ts";
import { GrantFile } from "./grants.ts";
import { outlineOf } from "./outline.ts";
import { previewPage, profilesOf } from "./preview.ts";
import type { Runner } from "./runner.ts";

export type Handlers = {
  [Name in keyof Calls]: (request: RequestOf<Name>, signal: AbortSignal) => AnswerOf<Name> | Promise<AnswerOf<Name>>;
};

export function handlers(host: Host, folder: Folder, runner: Runner): Handlers {
  /** A draft and the options of a library call on it. */
  const call = <More extends object>(draft: Draft, more: More) => {
    const [pipeline, options] = folder.source(draft);
    return [pipeline, { ...options, ...more }] as const;
  };

  return {
    list: ({ file }) => folder.list(file),
    catalog: ({ file }) => catalogOf(host, folder, file),
    look({ file, text, params }) {
      const saved = folder.read(file);
      const stamp = folder.stamp(file, [revisionOf(text).content, params]);
      return { saved: saved === null ? null : revisionOf(saved), stamp };
    },
    save: ({ file, text, base }) => folder.save(file, text, base),
    edit: ({ text, edits }) => editText(text, edits),
    async changed(request, signal) {
      const { text, step, property } = request;
      const [pipeline, options] = call(request, { signal, changed: property });
      const { changes } = await host.form(pipeline, step, options);
      const edits = Object.entries(changes).map(([name, value]) => ({
        path: ["steps", step, "with", name],
        value: written(value),
      }));
      return editText(text, edits);
    },
    outline: async (draft, signal) => outlineOf(await host.explain(...call(draft, { signal, sampled: true }))),
    async form(request, signal) {
      const [pipeline, options] = call(request, { signal });
      const { properties, problems } = await host.form(pipeline, request.step, options);
      return { properties, problems };
    },
    preview: ({ step, port, offset, rows, ...draft }, signal) =>
      previewPage(host, ...call(draft, { signal, step, port, offset, rows })),
    profile: async ({ step, port, rows, ...draft }, signal) =>
      profilesOf(await host.preview(...call(draft, { signal, step, port, rows }))),
    async grants(draft, signal) {
      const plan = await host.explain(...call(draft, { signal }));
      return new GrantFile(folder.grantFile(draft.file)).views(plan);
    },
    async approve(request, signal) {
      const plan = await host.explain(...call(request, { signal }));
      new GrantFile(folder.grantFile(request.file)).approve(plan, request.consent);
    },
    revoke: ({ file, use }) => new GrantFile(folder.grantFile(file)).revoke(use),
    stop: () => runner.stop(),
  };
}

/** A plugin's value as a file would have it. Its text never names a parameter. */
function written(value: unknown): Written {
  if (value === null || typeof value === "boolean") return value;
  if (Array.isArray(value)) return value.map(written);
  if (!isMapping(value)) return literal(String(value));
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [literal(key), written(each)]));
}
