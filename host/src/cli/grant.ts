import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline/promises";
import { approve, type Review, reviewRequests } from "../grants/edit.ts";
import { parseGrants } from "../grants/index.ts";
import { describeSigner } from "../grants/lines.ts";
import { printable, SluicewayError, throwProblems } from "../support/errors.ts";
import { readTextFile, writeTextFile } from "../support/yaml.ts";
import { type PipelineOptions, withHost } from "./session.ts";
import { say } from "./terminal.ts";

/** What a grant lets a plugin read while configuring can lead it, or a later step, to ask for more. */
const MOST_ROUNDS = 10;

interface GrantOptions extends PipelineOptions {
  yes?: boolean;
  requiredOnly?: boolean;
  publisher?: boolean;
}

export async function grant(pipeline: string, options: GrantOptions): Promise<void> {
  const folder = dirname(resolve(pipeline));
  const file = options.grants ?? join(dirname(pipeline), "grants.yaml");
  await withHost(options, async (host, { params }) => {
    for (let round = 0; ; round++) {
      const exists = existsSync(file);
      const text = exists ? readTextFile(file, "grant file") : "";
      const grants = parseGrants({ text, file }, dirname(resolve(file)));
      const plan = await host.explain(pipeline, { params, grants: exists ? file : {} });
      const plugins = plan.steps.flatMap((step) => step.plugins);
      const reviews = reviewRequests(grants, plugins, folder, {
        optional: !options.requiredOnly,
        publisher: options.publisher,
      });
      if (reviews.length === 0 || round === MOST_ROUNDS) {
        // A step that is not complete may not have said what it needs. What else is wrong is for `validate` to say.
        const heardAll = plan.steps.length > 0 && plan.steps.every(({ complete }) => complete);
        throwProblems(plan.problems.filter(({ category }) => !heardAll || category === "grant"));
        if (round === 0) say("There is nothing to grant.");
        return;
      }
      for (const review of reviews) say(describe(review));
      if (!options.yes) await askConsent(file);
      writeTextFile(file, approve(text, reviews), "grant file");
      say(`Granted, in ${printable(file)}.`);
    }
  });
}

function describe(review: Review): string {
  const { use, digest, previousDigest, signer, previousSigner, asks, keeps, unasked, additions } = review;
  const list = (heading: string, phrases: string[]): string[] =>
    phrases.length > 0 ? [`  ${heading}`, ...phrases.map((phrase) => `    - ${phrase}`)] : [];
  const stillAsked = keeps.filter((phrase) => !unasked.includes(phrase));
  return [
    printable(use),
    ...(previousDigest
      ? ["  has changed since it was granted", `  was ${previousDigest}`, `  now ${digest}`]
      : [`  ${digest}`]),
    ...(previousSigner ? [`  was granted only when ${describeSigner(previousSigner)}`] : []),
    ...(signer || previousSigner ? [`  is ${describeSigner(signer)}`] : []),
    ...(additions.signer ? ["  the grant would cover every build that is signed so"] : []),
    ...list(previousDigest ? "newly asks to:" : "asks to:", asks),
    ...(asks.length === 0 ? ["  asks for nothing new"] : []),
    ...list("would keep its grant to:", stillAsked),
    ...list("does not ask for this, but would keep its grant to:", unasked),
    "",
  ].join("\n");
}

async function askConsent(file: string): Promise<void> {
  const refusal = (message: string): SluicewayError =>
    new SluicewayError([{ code: "not-granted", category: "grant", message: `Nothing was written. ${message}` }]);
  if (!process.stdin.isTTY) throw refusal("To agree without a terminal, add --yes.");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve(""));
    terminal.question(`Write this to ${printable(file)}? [y/N] `).then(resolve, () => resolve(""));
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw refusal("The requests are still not granted.");
}
