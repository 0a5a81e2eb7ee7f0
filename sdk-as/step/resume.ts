import { fail } from "./failure";
import { Mode, roles } from "./role";

const CANNOT_RESUME =
  "This plugin keeps state but cannot save it, so the run cannot resume. Implement snapshot and restore, or start over with --reset.";

/** For a step with no `restore` of its own. Going on with an empty state would give a wrong result without a word. */
export function resumeOnlyIfStateless(kind: string): void {
  for (let index = 0; index < roles.length; index++) {
    if (roles[index].kind === kind && roles[index].mode !== Mode.Stateless) fail("cannot-resume", CANNOT_RESUME);
  }
}
