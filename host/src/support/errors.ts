/** Where a problem is. Lines and columns count from 1. */
export interface Place {
  file?: string;
  line?: number;
  /** A position in a line of a pipeline or grant file, or the name of a data column. */
  column?: number | string;
  step?: string;
  property?: string;
}

/** Whose move it is: `run` failed, the `usage` (pipeline, plugin, arguments) is bad, or a `grant` is missing. */
export type Category = "run" | "usage" | "grant";

/** A problem as plain data, fit to cross threads and to print as JSON. */
export interface Problem extends Place {
  code: string;
  category: Category;
  /** Says what is wrong and what to do next, without the place. */
  message: string;
  /** Lines to show below the message, such as those to add to the grant file. */
  detail?: string;
  /** The same work may succeed later. */
  retryable?: boolean;
}

export type ProblemDetails = Partial<Omit<Problem, "code" | "message">>;

/** Every failure that Sluiceway expects. Anything else that is thrown is a bug. */
export class SluicewayError extends Error {
  override readonly name = "SluicewayError";
  readonly code: string;
  readonly category: Category;
  readonly problems: readonly [Problem, ...Problem[]];

  constructor(problems: readonly [Problem, ...Problem[]]) {
    super(problems.map(formatProblem).join("\n"));
    // Granting cannot mend a pipeline that is also wrong, so other problems take the lead.
    const lead = problems.find((problem) => problem.category !== "grant") ?? problems[0];
    this.code = lead.code;
    this.category = lead.category;
    this.problems = problems;
  }

  /** The same error, with the parts of `place` that it did not know. */
  at(place: Place): SluicewayError {
    const [first, ...rest] = this.problems;
    return new SluicewayError([{ ...place, ...first }, ...rest.map((problem) => ({ ...place, ...problem }))]);
  }
}

export function runError(code: string, message: string, details?: ProblemDetails): SluicewayError {
  return new SluicewayError([{ code, message, category: "run", ...details }]);
}

export function usageError(code: string, message: string, details?: ProblemDetails): SluicewayError {
  return new SluicewayError([{ code, message, category: "usage", ...details }]);
}

export function throwProblems(problems: readonly Problem[]): void {
  const [first, ...rest] = problems;
  if (first) throw new SluicewayError([first, ...rest]);
}

/** `rides.csv:12: step "typed", column "fare": message`, with as much of the place as is known. */
export function formatProblem({ file, line, column, step, message, detail }: Problem): string {
  const position = [file, line, typeof column === "number" ? column : undefined].filter((part) => part !== undefined);
  const names = [step && `step "${step}"`, typeof column === "string" && `column "${column}"`].filter(Boolean);
  const where = file === undefined && line !== undefined ? `row ${line}` : position.join(":");
  const sentence = printable([where, names.join(", "), message].filter(Boolean).join(": "));
  return detail ? `${sentence}\n${detail.split("\n").map(printable).join("\n")}` : sentence;
}

/** Shows control and text-direction characters as escapes, so that untrusted text cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (char) => {
    const named = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[char];
    return named ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}
