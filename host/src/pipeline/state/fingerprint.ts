import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { shownPath } from "../../support/files.ts";
import type { Plan } from "../plan/planner.ts";

/** A digest of each thing that a stored position depends on, by a phrase that names the thing. */
export type Fingerprint = Record<string, string>;

export function fingerprintOf({ steps, definition: { params, settings } }: Plan): Fingerprint {
  const entries = steps.flatMap(
    ({ id, definition, inputs, triggers, outputs, configured, plugins }): [string, unknown][] => {
      const links = Object.entries(inputs).map(([input, { step, port }]) => [input, step.id, port]);
      const { use, with: properties, onError, writer, untag, condition } = definition;
      return [
        [
          `step "${id}"`,
          [
            use,
            properties,
            onError,
            writer,
            untag,
            links,
            triggers.map(({ step, on }) => [step.id, on]),
            configured.writes,
            condition && params,
          ],
        ],
        ...(plugins?.configured ?? []).map(({ loaded }): [string, unknown] => [
          pluginEntry(loaded.use),
          loaded.component.digest,
        ]),
        ...(configured.reads ?? []).map((path): [string, unknown] => [`input ${path}`, stampOf(path)]),
        [
          `the columns of step "${id}"`,
          Object.values(outputs).map((fields) => fields.map(({ name, type }) => [name, type])),
        ],
      ];
    },
  );
  entries.push(["the order of the steps", steps.map(({ id }) => id)], ["`settings`", settings]);
  return Object.fromEntries(entries.map(([name, value]) => [name, digest(value)]));
}

export function pluginEntry(use: string): string {
  return `plugin "${use}"`;
}

/** Says what changed first, if anything did. */
export function difference(stored: Fingerprint, now: Fingerprint): string | undefined {
  const name = [...Object.keys(now), ...Object.keys(stored)].find((key) => stored[key] !== now[key]);
  if (name === undefined) return undefined;
  const shown = name.replace(/^input (.*)/s, (_, path) => `input ${shownPath(path)}`);
  return `${shown} ${!(name in stored) ? "was added" : name in now ? "changed" : "was removed"}`;
}

function stampOf(path: string): unknown {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() ? [stats.size, stats.mtimeMs] : [];
}

function digest(value: unknown): string {
  const text = JSON.stringify(value, (_, each) => (typeof each === "bigint" ? `${each}` : each));
  return createHash("sha256").update(text).digest("base64url").slice(0, 22);
}
