import { hostManifest } from "../step-api/host-manifest.ts";
import type { StepType } from "../step-api/step.ts";
import { runError } from "../support/errors.ts";

export const fail: StepType = {
  kind: "sink",
  manifest: hostManifest("fail", "Ends the run with status 1 and commits nothing. Give it an `if`.", "Process", {
    sink: {
      inputs: [{ name: "in", process: true, optional: true }],
      properties: [{ name: "message", kind: "text", label: "Message", help: "Says why the run failed." }],
    },
  }),
  async configure({ properties: { message = "this step's condition holds" } }) {
    const sentence = /[.?!]$/.test(String(message)) ? String(message) : `${message}.`;
    const finish = (): Promise<void> => Promise.reject(runError("fail-step", sentence));
    return { aborts: true, parts: () => [{ actor: () => ({ finish }) }] };
  },
};
