// The compiler gives no source position to the call that a `throw`, an `assert` or a failed check makes.
import { Compiler, type Node } from "assemblyscript";
import binaryen from "assemblyscript/binaryen";

/** Has the compiler place each such call. One in code inlined from another file gets the line that used that code. */
export function placeAborts(): void {
  const { compileExpression, makeStaticAbort } = Compiler.prototype;
  const enclosing: Node[] = [];

  Compiler.prototype.compileExpression = function (this: Compiler, ...args) {
    enclosing.push(args[0]);
    try {
      return compileExpression.apply(this, args);
    } finally {
      enclosing.pop();
    }
  };

  Compiler.prototype.makeStaticAbort = function (this: Compiler, message, node) {
    const { isInline, targetFunction } = this.currentFlow;
    const isOwn = ({ range }: Node): boolean => range.source === targetFunction.declaration.range.source;
    const place = (isInline && !isOwn(node) && enclosing.findLast(isOwn)) || node;
    const block = makeStaticAbort.call(this, message, place);
    const [call] = (binaryen.getExpressionInfo(block) as binaryen.BlockInfo).children;
    this.addDebugLocation(call, place.range);
    return block;
  };
}
