// Random modules that always end. Each adds to its global `work` no more than the instructions that it runs.
import fc from "fast-check";

const FUNCTIONS = 5;
/** Six instructions. */
const WORK = "(global.set $work (i32.add (i32.add (global.get $work) (i32.const 3)) (i32.const 3)))";
const X = "(local.get $x)";
const ADDRESS = `(i32.and ${X} (i32.const 1023))`;
const mix = (value) => `(local.set $x (i32.add (i32.mul ${X} (i32.const 31)) ${value}))`;
const bit = (index) => `(i32.and ${X} (i32.const ${1 << index}))`;

/** Every loop turn and call takes one of a fixed number of steps, so that all end. */
const STEP =
  "(global.set $steps (i32.sub (global.get $steps) (i32.const 1))) (i32.gt_s (global.get $steps) (i32.const 0))";
const VECTOR = `(v128.load offset=3 ${ADDRESS})`;

// Constants and lanes hold the bytes of `loop`, `end` and `call`, so that a wrongly skipped operand shows.
const SIMPLE = [
  WORK,
  WORK.repeat(8),
  mix("(i32.wrap_i64 (i64.const -8070450532247928053))"),
  mix("(i32.trunc_sat_f64_s (f64.const 0x1.30b10030b1003p+20))"),
  mix("(i32.reinterpret_f32 (f32.const 0x1.160620p-121))"),
  mix(
    `(i8x16.extract_lane_u 11 (i8x16.shuffle 3 11 16 2 3 11 16 4 5 11 3 3 12 15 0 11 ${VECTOR} (v128.const i8x16 ${"3 11 16 15 ".repeat(4)})))`,
  ),
  mix(`(i32x4.extract_lane 3 (v128.load8_lane offset=11 3 ${ADDRESS} (v128.load32_zero offset=3 ${ADDRESS})))`),
  mix(`(i32x4.bitmask (i32x4.dot_i16x8_s ${VECTOR} (i16x8.replace_lane 3 ${VECTOR} ${X})))`),
  mix(`(select (result i32) (i32.const 3) (i32.extend8_s ${X}) ${bit(2)})`),
  mix(`(i32.atomic.rmw.add offset=16 (i32.const 4) ${X}) (atomic.fence)`),
  mix("(i32.add (memory.size) (i32.add (table.size $table) (ref.is_null (table.get $table (i32.const 3)))))"),
  mix(`(call $twice ${X})`),
  mix(`(call $leaf ${X})`),
  mix(`(i32.add (call $pair ${X}))`),
  `(i32.store offset=11 ${ADDRESS} ${X})`,
  `(v128.store16_lane offset=3 3 ${ADDRESS} ${VECTOR})`,
  `(memory.fill ${ADDRESS} ${X} (i32.const 800)) (global.set $work (i32.add (global.get $work) (i32.const 100)))`,
  `(memory.copy ${ADDRESS} (i32.const 3) ${ADDRESS})`,
  `(memory.init $bytes ${ADDRESS} (i32.const 1) (i32.const 3))`,
  "(table.copy (i32.const 0) (i32.const 1) (i32.const 2))",
  "(table.init $table $spare (i32.const 3) (i32.const 0) (i32.const 1))",
  "(table.fill $table (i32.const 4) (ref.func $f0) (i32.const 1))",
];

/** `depth` is the number of labels around it that take no value. The one past them is the function's. */
function statements(depth) {
  const label = fc.nat(Math.max(0, depth - 1));
  const callee = fc.nat(FUNCTIONS - 1);
  const guarded = (body) => `(if (block (result i32) ${STEP}) (then ${body}))`;
  const indirect = `(type $unary) ${X} (i32.rem_u ${X} (i32.const ${FUNCTIONS}))`;
  const choices: fc.MaybeWeightedArbitrary<string>[] = [
    { weight: 6, arbitrary: fc.constantFrom(...SIMPLE) },
    callee.map((index) => guarded(mix(`(call $f${index} ${X})`))),
    fc.constant(guarded(mix(`(call_indirect ${indirect})`))),
    fc
      .tuple(
        fc.nat(5),
        fc.constantFrom(
          `(return ${X})`,
          `(drop (br_if ${depth + 1} ${X} ${bit(6)}))`,
          `(br_table ${depth + 1} ${depth + 1} ${X} ${X})`,
          guarded(`(return_call $f1 ${X})`),
          guarded(`(return_call_indirect ${indirect})`),
        ),
      )
      .map(([index, exit]) => `(if ${bit(index)} (then ${exit}))`),
  ];
  if (depth > 0) {
    choices.push(
      label.map((to) => guarded(`(br ${to + 1})`)),
      fc.tuple(label, label).map(([a, b]) => guarded(`(br_table 0 ${a + 1} ${b + 1} (i32.and ${X} (i32.const 3)))`)),
    );
  }
  if (depth < 4) {
    const inner = statements(depth + 1);
    choices.push(
      inner.map((body) => `(block ${body})`),
      { weight: 2, arbitrary: inner.map((body) => `(loop ${body} ${WORK} ${STEP} (br_if 0 (i32.and ${bit(0)})))`) },
      fc.tuple(fc.nat(5), inner, inner).map(([index, a, b]) => `(if ${bit(index)} (then ${a}) (else ${b}))`),
    );
  }
  return fc.array(fc.oneof(...choices), { maxLength: 4 }).map((all) => all.join("\n"));
}

export const generatedModule = fc
  .tuple(fc.array(statements(0), { minLength: FUNCTIONS, maxLength: FUNCTIONS }), fc.boolean())
  .map(
    ([bodies, starts]) => `(module
      (type $unary (func (param i32) (result i32)))
      (import "host" "twice" (func $twice (type $unary)))
      (memory (export "memory") 1)
      (data $bytes "abcdef")
      (table $table ${FUNCTIONS} funcref)
      (elem (i32.const 0) ${bodies.map((_, index) => `$f${index}`).join(" ")})
      (elem $spare func $leaf)
      (global $work (export "work") (mut i32) (i32.const 0))
      (global $steps (mut i32) (i32.const 300))
      (func $leaf (param $x i32) (result i32) ${WORK} (i32.xor ${X} (i32.const 5)))
      (func $pair (param $x i32) (result i32 i32) (loop (call $leaf ${X}) ${X} (br 1)) (unreachable))
      ${bodies.map((body, index) => `(func $f${index} (param $x i32) (result i32) ${WORK} ${body} ${X})`).join("\n")}
      (func $start (i32.store (i32.const 0) (call $f2 (i32.const 77))))
      ${starts ? "(start $start)" : ""}
      (func (export "run") (param $x i32) (result i32)
        ${bodies.map((_, index) => mix(`(call $f${index} ${X})`)).join(" ")} ${X}))`,
  );
