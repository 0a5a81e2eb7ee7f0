// Every request that the page makes.
import type { AnswerOf, Calls, Draft, RequestOf, RunEvent } from "../../src/server/workbench/api.ts";
import { type Problem, runError, SluicewayError } from "../../src/support/errors.ts";

/** What the address says after its `#`. */
export const address = new URLSearchParams(location.hash.slice(1));

export function keepToken(token: string): void {
  sessionStorage.setItem("token", token);
}

/** Puts the open file in the address, and so takes the token out of it. */
export function showInAddress(file: string | undefined): void {
  history.replaceState(null, "", file ? `#${new URLSearchParams({ file })}` : "/");
}

// Pasting the printed address into a tab that is already here changes only what follows the `#`.
addEventListener("hashchange", () => location.reload());

const given = address.get("token");
if (given) keepToken(given);
showInAddress(address.get("file") ?? undefined);

async function post(path: string, body: BodyInit, signal?: AbortSignal): Promise<Response> {
  const headers = { authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` };
  const response = await fetch(path, { method: "POST", headers, body, signal });
  if (response.ok) return response;
  throw new SluicewayError((await response.json()).problems);
}

export async function call<Name extends keyof Calls>(
  name: Name,
  request: RequestOf<Name>,
  signal?: AbortSignal,
): Promise<AnswerOf<Name>> {
  return (await post(`/api/${name}`, JSON.stringify(request), signal)).json();
}

/** Copies a file into the pipeline's folder, and gives its name there. */
export async function upload(file: string, dropped: File): Promise<string> {
  return (await post(`/drop?${new URLSearchParams({ file, name: dropped.name })}`, dropped)).json();
}

export async function* runEvents(draft: Draft): AsyncGenerator<RunEvent> {
  const { body } = await post("/api/run", JSON.stringify(draft));
  const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const lines = (rest + next.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

export function problemsOf(error: unknown): readonly [Problem, ...Problem[]] {
  if (error instanceof SluicewayError) return error.problems;
  return runError("no-answer", "The workbench's server does not answer. Is `sluiceway ui` still running?").problems;
}
