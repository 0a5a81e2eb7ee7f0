import type { Problem } from "../../src/support/errors.ts";
import { Prose } from "../parts/text.tsx";
import { keepToken } from "../state/server.ts";

/** In place of the workbench, when it cannot start. */
export function Locked({ problem }: { problem: Problem }) {
  const needsToken = problem.code === "token-required";
  return (
    <main className="welcome whole">
      <img src="icon.svg" alt="" width={36} height={36} />
      <h1>{needsToken ? "This workbench needs its token" : "The workbench cannot start"}</h1>
      <p>
        <Prose>
          {needsToken
            ? "Open the whole address that `sluiceway ui` printed, or paste the token here."
            : problem.message}
        </Prose>
      </p>
      {needsToken && (
        <form
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            keepToken(String(new FormData(event.currentTarget).get("token")).trim());
            location.reload();
          }}
        >
          <input name="token" type="password" aria-label="Token" autoComplete="off" pattern="\s*[!-~]+\s*" required />
          <button type="submit" className="button primary">
            Open
          </button>
        </form>
      )}
    </main>
  );
}
