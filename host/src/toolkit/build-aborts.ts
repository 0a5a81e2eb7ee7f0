// The compiler gives no source position to the call that a `throw`, an `assert` or a failed check makes.
import type { Compiler as Compiling, Node } from "assemblyscript";
import type Binaryen from "assemblyscript/binaryen";
import { binaryen, Compiler } from "./build-assemblyscript.ts";
import { assertEditable } from "./build-recipe.ts";

/** Has the compiler place each such call. One in code inlined from another file gets the line that used that code. */
export function placeAborts(): void {
  const { compileExpression, makeStaticAbort } = Compiler.prototype;
  const known = typeof compileExpression === "function" && typeof makeStaticAbort === "function";
  assertEditable(known, "it makes aborts in another way");
  const enclosing: Node[] = [];

  Compiler.prototype.compileExpression = function (this: Compiling, ...args) {
    enclosing.push(args[0]);
    try {
      return compileExpression.apply(this, args);
    } finally {
      enclosing.pop();
    }
  };

  Compiler.prototype.makeStaticAbort = function (this: Compiling, message, node) {
    const { isInline, targetFunction } = this.currentFlow;
    const isOwn = ({ range }: Node): boolean => range.source === targetFunction.declaration.range.source;
    const place = (isInline && !isOwn(node) && enclosing.findLast(isOwn)) || node;
    const block = makeStaticAbort.call(this, message, place);
    const [call] = (binaryen.getExpressionInfo(block) as Binaryen.BlockInfo).children;
    assertEditable(binaryen.getExpressionId(call) === binaryen.CallId, "an abort does not begin with its call");
    this.addDebugLocation(call, place.range);
    return block;
  };
}
