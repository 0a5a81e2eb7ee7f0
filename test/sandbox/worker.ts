// A worker that does what the tests of threads and limits ask.
import { loadFactory } from "../../host/src/sandbox/instance.ts";
import { askHost, serve, tellHost } from "../../host/src/sandbox/port.ts";
import { usageError } from "../../host/src/support/errors.ts";

const jobs = {
  async process({ component, limits, input, inner }) {
    const factory = await loadFactory(component, limits);
    const run = (which, step, imports) =>
      factory.create(imports, { step, plugin: "fixture" }).call("transform", "process", which, Uint8Array.of(1, 2));
    const now = () => {
      if (inner !== undefined) run(inner, "inner", {});
      return askHost("now");
    };
    return run(input, "outer", { clock: { now } });
  },
  ask: ({ question }) => askHost(question),
  echo: ({ value }) => value,
  tell: ({ news }) => tellHost(news),
  wait: ({ ms }) => new Promise((resolve) => setTimeout(() => resolve(ms), ms)),
  fail() {
    throw usageError("bad-thing", "It is bad.", { step: "one", line: 3 });
  },
  exit: () => process.exit(0),
};

serve((message) => jobs[message.job](message));
