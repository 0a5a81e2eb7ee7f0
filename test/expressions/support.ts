import { hostWith } from "../plugins/support.ts";

/** The values of each expression over a batch. It fails if a row is rejected. */
export async function valuesOf(expressions, input) {
  const set = Object.fromEntries(expressions.map((expression, at) => [`e${at}`, expression]));
  const step = await (await hostWith()).open("compute", { with: { set } });
  try {
    const { out, errors } = await step.process(input);
    if (out.length < input.length) throw new Error(errors.toRows()[0]._error.message);
    const columns = out.toColumns();
    return Object.keys(set).map((name) => columns[name]);
  } finally {
    await step.close();
  }
}
