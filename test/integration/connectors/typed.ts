// Compiled, never run: what a user writes under --strict, and the mistakes that the types must catch.
import { createHost, defineSink, defineSource, type SourceContext } from "sluiceway";
import { checkSource } from "sluiceway/testing";

const crm = defineSource({
  description: "Reads contacts.",
  properties: {
    url: { kind: "text", required: true },
    token: { kind: "secret" },
    size: { kind: "number", default: 100 },
    order: { kind: "choice", choices: ["up", "down"], default: "up" },
  },
  async configure({ properties }) {
    const { url, size, order }: { url: string; size: number; order: "up" | "down" } = properties;
    // @ts-expect-error: it is not required
    properties.token.length;
    // @ts-expect-error: it is not declared
    properties.other;
    return {
      columns: { id: "int64" },
      async open({ position = { page: 0 }, signal }: SourceContext<{ page: number }>) {
        return {
          read: async () => (await fetch(`${url}?${size}${order}`, { signal })).json() as Promise<object[]>,
          checkpoint: () => position,
          commit: ({ page }) => page.toFixed(),
        };
      },
    };
  },
});

const store = defineSink({
  description: "Keeps rows.",
  configure: ({ columns }) => ({
    delivery: "merge",
    open: ({ id }) => ({
      async write(batch) {
        console.log(columns[0].name, batch.toRows());
      },
      checkpoint: ({ number }) => `${id}-${number}`,
      commit: (name) => name.toUpperCase(),
    }),
  }),
});

defineSink({
  description: "",
  // @ts-expect-error: a choice needs its choices
  properties: { a: { kind: "choice" } },
  configure: () => ({ open: () => ({ write() {} }) }),
});

const host = await createHost({ steps: { crm, store } });
await host.run("p.yaml", {
  inputs: { a: process.stdin, b: [[{ n: 1 }]] },
  outputs: { c: process.stdout, d: (batch) => batch.length },
});
// @ts-expect-error: it is a sink
await checkSource(store, () => ({ rows: [] }));
