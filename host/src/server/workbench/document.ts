// A pipeline file's text as the workbench holds it.
import { readYaml } from "../../support/yaml.ts";
import { applyEdit } from "../../support/yaml-edit.ts";
import type { Edit, Revision, Written } from "./api.ts";

export function revisionOf(text: string): Revision {
  return { text, content: readYaml(text).value as Written | undefined };
}

export function editText(text: string, edits: readonly Edit[]): Revision {
  return revisionOf(edits.reduce(applyEdit, text));
}
