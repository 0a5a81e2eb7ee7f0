/** Why the call in progress failed. */
@final
export class Failure {
  constructor(
    readonly code: string,
    readonly message: string,
    readonly retryable: bool,
  ) {}
}

let failure: Failure | null = null;

/** Fails the step once the current method returns. The first failure of a call is the one reported. */
export function fail(code: string, message: string): void {
  if (!failure) failure = new Failure(code, message, false);
}

/** Like `fail`, for a call that changed nothing: the host waits, then makes the same call again. */
export function retry(code: string, message: string): void {
  if (!failure) failure = new Failure(code, message, true);
}

export function hasFailed(): bool {
  return failure !== null;
}

export function takeFailure(): Failure | null {
  const taken = failure;
  failure = null;
  return taken;
}
