// What each function and operator needs of its arguments, and what it gives.
import type { Operand, Operands } from "./operands.ts";
import { type Kind, kindOfSqlType, type Value } from "./scope.ts";
import { call, cast, fold, type Syntax } from "./syntax.ts";

/** One overload, in DuckDB's type names. A macro has none. */
export interface Signature {
  takes: string[];
  rest?: string | null;
  returns: string;
}

const ARITHMETIC = /^([-+*/%^@]|\*\*|\/\/)$/;
/** Give one of the values of their first argument. */
const PICKING = /^(first|last|any_value|arbitrary|mode|(first|last|nth)_value|nullif|list_(distinct|reverse|slice))$/;
const PICKING_BY = /^(arg_?(min|max)(_null|_nulls_last)?|(min|max)_by)$/;
const LISTING = /^(list|array_agg)$/;
const UNLISTING = /^(unnest|unlist|(list|array)_(extract|element|first|last|any_value|mode))$/;
/** Take any type, and depend on its order. */
const ORDERING = /^(median|mad|quantile(_disc|_cont)?|histogram|(list|array)_(sort|reverse_sort|grade_up))$/;
const ORDERING_LIST = /^list_(min|max|median|mad)$/;
const ARITHMETIC_MACRO =
  /^(geomean|geometric_mean|wavg|weighted_avg|fdiv|fmod|round_even|roundbankers|list_(sum|avg|product|(stddev|var)_\w+))$/;
const TEXT_MACRO = /^(split_part|array_to_string|list_string_agg)$/;
/** Their first argument is a moment, though DuckDB's catalog does not say so. */
const OF_MOMENT = /^(strftime|date_add|days_in_month)$/;
const RULED = [ARITHMETIC, PICKING, PICKING_BY, LISTING, UNLISTING, ORDERING, /^(min|max|count_star|count|sum|avg)$/];

/** Reading DuckDB's catalog takes a tenth of a second, which the commonest functions are spared. */
export function needsSignature(name: string): boolean {
  return !RULED.some((rule) => rule.test(name));
}

export function visitCall(node: Syntax, args: Operand[], operands: Operands, signatures: Signature[] = []): Value {
  const name = fold(node.function_name);
  const [first, second, third] = args;
  const own = (operand: Operand): Kind | undefined => operands.family(operand.value, true);
  if (!first) return { kind: name === "count_star" ? "number" : returned(signatures) };
  if (name === "count") return { kind: "number" };
  // A plugin may have a function with the name of a macro.
  const isBuiltIn = signatures.length === 0;
  if (ARITHMETIC.test(name)) return arithmetic(node, args, operands);
  if (name === "min" || name === "max") return extreme(node, args, operands);
  if (name === "nullif" && second?.value.kind) return operands.unite(args);
  if (PICKING.test(name)) return first.value;
  if (PICKING_BY.test(name)) return { ...first.value, list: first.value.list || third !== undefined };
  if (LISTING.test(name)) return first.value.list ? {} : { ...first.value, list: true };
  if (UNLISTING.test(name)) return first.value.list ? { ...first.value, list: false } : {};
  if (name === "lag" || name === "lead") return operands.unite(third ? [first, third] : [first]);
  if (name === "if") return operands.unite(args.slice(1));
  if (name === "list_value") return { ...operands.unite(args), list: true };
  if (name === "greatest" || name === "least") {
    const united = operands.unite(args);
    const kind = operands.family(united, true) ?? (isUnplanned(united) ? "number" : undefined);
    for (const operand of args) operands.convert(operand, kind);
    return kind ? { kind } : united;
  }
  if (ORDERING.test(name) || ORDERING_LIST.test(name)) {
    const isArithmetic = /median|mad|cont/.test(name) || isUnplanned(first.value);
    operands.convert(first, own(first) ?? (isArithmetic ? "number" : undefined));
    if (name === "histogram" || name.endsWith("mad") || name.endsWith("grade_up")) return {};
    return { ...first.value, list: name.endsWith("sort") || second?.value.list };
  }
  if (name === "sum" || name === "avg") {
    operands.convert(first, own(first) ?? "number");
    return { kind: name === "sum" ? "number" : first.value.kind, converted: first.value.converted };
  }
  if (isBuiltIn && ARITHMETIC_MACRO.test(name)) {
    for (const operand of args) operands.convert(operand, own(operand) === "bool" ? "bool" : "number");
    return { kind: "number" };
  }
  if (isBuiltIn && TEXT_MACRO.test(name)) return { kind: "text" };
  if (OF_MOMENT.test(name) && first.value.untyped) operands.convert(first, own(first) === "time" ? "time" : "moment");
  if (name === "printf" || name === "format") formatted(args, operands);
  const fitting = signatures.filter(({ takes, rest }) =>
    rest ? takes.length <= args.length : takes.length === args.length,
  );
  for (const [at, operand] of args.entries()) {
    const types = fitting.map(({ takes, rest }) => takes[at] ?? rest);
    if (!operand.value.untyped || operand.value.list || types.some((type) => /^(VARCHAR|ANY|[A-Z])$/.test(type)))
      continue;
    const kinds = types.map(kindOfSqlType);
    const choices = kinds.some(Boolean) ? [own(operand), "number", "moment", "time", "bool"] : [];
    operands.convert(operand, choices.find((kind) => kind && kinds.includes(kind as Kind)) as Kind | undefined);
  }
  return { kind: returned(fitting) };
}

/** The argument that orders the others, if there is one. */
export function keyArgument(node: Syntax): number | undefined {
  return PICKING_BY.test(fold(node.function_name)) ? 1 : undefined;
}

function returned(signatures: Signature[]): Kind | undefined {
  const kinds = new Set(signatures.map(({ returns }) => kindOfSqlType(returns)));
  return kinds.size === 1 ? [...kinds][0] : undefined;
}

function isUnplanned({ untyped }: Value): boolean {
  return untyped?.columns.some(({ unplanned }) => unplanned) === true;
}

function arithmetic(node: Syntax, args: Operand[], operands: Operands): Value {
  const name = node.function_name;
  const shifts = args.length === 2 && (name === "+" || name === "-");
  const hadText = args.some(({ value }) => value.untyped || value.converted);
  const kinds = args.map(({ value }) => value.kind ?? operands.family(value, true));
  for (const [at, operand] of args.entries()) {
    const [own, other] = [kinds[at], kinds[1 - at]];
    const asMoment = other === "interval" || (name === "-" && other === "moment");
    const isTemporal = own === "moment" || own === "time";
    operands.convert(operand, shifts && isTemporal ? own : shifts && !own && asMoment ? "moment" : "number");
  }
  const has = (kind: Kind): number => args.filter(({ value }) => value.kind === kind).length;
  if (has("moment") === 1) return { kind: "moment" };
  // DuckDB's `//` keeps the fraction of decimals, which one row with a point would make of whole numbers.
  if (name === "//" && hadText) operands.edit(node, (old) => call("trunc", old));
  return has("number") === args.length ? { kind: "number", converted: hadText } : {};
}

function extreme(node: Syntax, [first, count]: Operand[], operands: Operands): Value {
  const kind = operands.family(first.value, true);
  const list = first.value.list || count !== undefined;
  if (kind && operands.keepsSpelling(first.value)) {
    const key = structuredClone(first.node());
    operands.convert({ value: first.value, node: () => key }, kind);
    const name = `arg_${fold(node.function_name)}`;
    Object.assign(node, { function_name: name, qualified_name: { path: [name] } });
    node.arguments?.splice(1, 0, { expression: key });
  } else operands.convert(first, kind);
  return { ...first.value, list };
}

/** A place such as `%.2f` or `{:d}` takes a number. */
function formatted([format, ...args]: Operand[], operands: Operands): void {
  const places = format.value.literal?.replace(/%%|\{\{/g, "").match(/%[^a-z]*[a-z]|\{(:[^}]*)?\}/gi) ?? [];
  for (const [at, operand] of args.entries()) {
    if (!operand.value.untyped || !/[defgix,]\}?$/i.test(places[at] ?? "")) continue;
    operands.family(operand.value, true);
    operands.convert(operand, "number");
    if (/[efg]\}?$/i.test(places[at])) operands.edit(operand.node(), (old) => cast(old, "double"));
  }
}
