// An expression can put a value that it computed into a message, where no search for the hidden value would find it.

/** What a step's expressions can say. Columns are the names of those in its input. */
export interface ComputedMessages {
  /** `place` ends each of an expression's messages. */
  expressions: { place: string; columns: string[] }[];
  /** The texts that are written in the expressions. */
  constants: string[];
  /** The columns from which an argument of a plugin's function is computed. */
  arguments: string[];
}

export const HIDDEN = "[hidden]";

/** Returns a function that gives the message of an `error(…)` as it may be shown. */
export function raisedFilter(
  { expressions, constants }: ComputedMessages,
  sensitive: ReadonlySet<string>,
): (message: string) => string {
  const readsHidden = ({ columns }: { columns: string[] }): boolean => columns.some((name) => sensitive.has(name));
  if (!expressions.some(readsHidden)) return (message) => message;
  const written = new Set(constants);
  return (message) => {
    const own = expressions.find(({ place }) => message.endsWith(place));
    // It was cut short, so its expression is not known.
    if (!own) return HIDDEN;
    return readsHidden(own) && !written.has(message.slice(0, -own.place.length)) ? HIDDEN + own.place : message;
  };
}
