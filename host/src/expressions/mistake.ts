/** Something wrong in an expression, found before the run. */
export class Mistake extends Error {
  constructor(
    message: string,
    /** The position in the expression's text. Without one it is that of the enclosing call or operator. */
    public at?: number,
    readonly code = "bad-expression",
  ) {
    super(message);
  }
}
