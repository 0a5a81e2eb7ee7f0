import { appendFileSync, closeSync, openSync } from "node:fs";
import { printable, runError } from "../../support/errors.ts";
import { fileProblem } from "../../support/files.ts";
import type { Level } from "../levels.ts";
import { cut } from "../refusal.ts";
import type { BrokerSetup } from "./options.ts";
import type { Secrets } from "./secrets.ts";

const AUDIT_VERSION = 1;
const LONGEST_LINE = 2000;

interface Author {
  step: string;
  plugin: string;
}

/** A use of a grant, or an attempt at one. */
export interface Use {
  capability: "http" | "files" | "settings" | "log" | "functions";
  action: string;
  target: string;
  /** The names of those that went with a request. */
  secrets?: string[];
}

/** The log and the audit log. All text passes through `clean` on its way out. */
export class Logger {
  private readonly setup: BrokerSetup;
  private readonly secrets: Secrets;
  private descriptor: number | undefined;

  constructor(setup: BrokerSetup, secrets: Secrets) {
    this.setup = setup;
    this.secrets = secrets;
  }

  clean(text: string): string {
    return printable(cut(this.secrets.redact(text), LONGEST_LINE));
  }

  log({ step, plugin }: Author, level: Level, text: string, lines?: string): void {
    const message = this.clean(text);
    const detail = lines?.split("\n").map((line) => this.clean(line));
    this.setup.onLog?.({ time: now(), level, step, plugin, message, ...(detail && { detail: detail.join("\n") }) });
  }

  /** Called before the act, and throws if it cannot write: nothing is done unrecorded. */
  audit(author: Author & { digest: string }, outcome: "allowed" | "denied", use: Use): void {
    const file = this.setup.audit;
    if (!file) return;
    const entry = {
      version: AUDIT_VERSION,
      time: now(),
      tenant: this.setup.tenant,
      ...author,
      outcome,
      ...use,
      target: this.clean(use.target),
    };
    try {
      this.descriptor ??= openSync(file, "a", 0o600);
      appendFileSync(this.descriptor, `${JSON.stringify(entry)}\n`);
    } catch (error) {
      throw runError(...fileProblem(error, "write the audit log"), { file });
    }
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }
}

function now(): string {
  return new Date().toISOString();
}
