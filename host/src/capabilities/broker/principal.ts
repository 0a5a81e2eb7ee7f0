import { setMaxListeners } from "node:events";
import type { Requests } from "../../contract/documents.ts";
import type { Grant } from "../../grants/grant.ts";
import { type Additions, additionsFor, denialProblem } from "../../grants/lines.ts";
import { runError } from "../../support/errors.ts";
import type { Level } from "../levels.ts";
import { Refused } from "../refusal.ts";
import type { Logger, Use } from "./logger.ts";
import { Secrets } from "./secrets.ts";
import type { Settings } from "./settings.ts";
import type { StepFacts } from "./step-facts.ts";

const MOST_WARNINGS = 10;
/** Every denial is audited, so a plugin must not be able to fill the disk with them. */
const MOST_DENIALS_A_MINUTE = 10_000;

interface Parts {
  step: string;
  grant: Grant;
  settings: Settings;
  facts: StepFacts;
  logger: Logger;
  folder: string;
}

/** A plugin as one step uses it. Every use of its grant, and every denial, is recorded here. */
export class Principal {
  readonly step: string;
  readonly grant: Grant;
  readonly settings: Settings;
  readonly facts: StepFacts;
  /** The secrets that it is allowed to see. */
  readonly revealed: Secrets;
  private readonly logger: Logger;
  private readonly folder: string;
  private readonly warned = new Set<string>();
  private waits: AbortController | undefined;
  private lately = { since: Number.NEGATIVE_INFINITY, denials: 0 };

  constructor({ step, grant, settings, facts, logger, folder }: Parts) {
    this.step = step;
    this.grant = grant;
    this.settings = settings;
    this.facts = facts;
    this.logger = logger;
    this.folder = folder;
    const revealed = grant.reveal.map((name) => settings.get(name));
    this.revealed = new Secrets(revealed.flatMap((setting) => (setting?.secret && setting.value) || []));
  }

  /** Aborts when the step is released. */
  get signal(): AbortSignal {
    if (!this.waits) {
      this.waits = new AbortController();
      setMaxListeners(0, this.waits.signal);
    }
    return this.waits.signal;
  }

  cancelWaits(): void {
    this.waits?.abort(new Refused("failed", "The step has ended."));
    this.waits = undefined;
  }

  log(level: Level, message: string, detail?: string): void {
    this.logger.log({ step: this.step, plugin: this.grant.use }, level, message, detail);
  }

  /** Says a thing once, whatever the log level. Returns whether it was news. */
  warn(message: string, detail?: string): boolean {
    if (this.warned.has(message) || this.warned.size >= MOST_WARNINGS) return false;
    this.warned.add(message);
    this.log("warn", message, detail);
    return true;
  }

  allow(use: Use): void {
    this.audit("allowed", use);
  }

  /** The lines that would grant `requests`. */
  remedy(requests: Requests): Additions {
    return additionsFor(this.grant, requests, this.folder);
  }

  /** Records a denial and returns it, to be thrown. `tried` follows "tried to"; without a remedy it says why, too. */
  deny(use: Use, tried: string, remedy?: Additions): Refused {
    const now = performance.now();
    if (now - this.lately.since > 60_000) this.lately = { since: now, denials: 0 };
    if (++this.lately.denials > MOST_DENIALS_A_MINUTE) {
      const message = `Plugin "${this.grant.use}" was denied over ${MOST_DENIALS_A_MINUTE} times in a minute.`;
      throw runError("too-many-denials", message);
    }
    this.facts.denied++;
    this.audit("denied", use);
    const problem = denialProblem(this.grant, tried, remedy);
    if (this.warn(problem.message, problem.detail)) {
      const clean = (text: string): string => this.logger.clean(text);
      const detail = problem.detail?.split("\n").map(clean).join("\n");
      this.facts.denials.push({ ...problem, step: this.step, message: clean(problem.message), detail });
    }
    // Not cleaned: seeing a guess blanked would tell the plugin that it had guessed a secret.
    return new Refused("denied", `It is not allowed to ${tried}.`);
  }

  private audit(outcome: "allowed" | "denied", use: Use): void {
    this.logger.audit({ step: this.step, plugin: this.grant.use, digest: this.grant.digest }, outcome, use);
  }
}
