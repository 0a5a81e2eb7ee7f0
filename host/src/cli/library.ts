import { installPlugin } from "../sandbox/install.ts";
import { listInstalled, removeInstalled, resolveInstalled } from "../sandbox/library.ts";
import { printable, SluicewayError } from "../support/errors.ts";
import { configOf, withHost } from "./session.ts";
import { print, say, table, toJson } from "./terminal.ts";

export async function install(source: string): Promise<void> {
  const { name, version, use, path } = await withHost({ workers: 1 }, (host) =>
    installPlugin(source, async (file) => (await host.inspect(file)).manifest),
  );
  const effect =
    resolveInstalled(use) === path
      ? `Steps get it with \`use: ${use}\`; \`sluiceway grant\` reviews what it requests.`
      : `A newer version is installed, which \`use: ${use}\` still means.`;
  say(printable(`Installed ${name} ${version}. ${effect}`));
}

export async function uninstall(plugin: string): Promise<void> {
  for (const { name, version } of removeInstalled(plugin)) say(printable(`Removed ${name} ${version}.`));
}

export async function list(options: { json?: boolean; config?: string }): Promise<void> {
  const { steps = {} } = await configOf(options);
  const entries = await withHost({ workers: 1, config: options.config }, async (host) => {
    const found = (await host.catalog())
      .filter(({ use }) => !use.includes("@"))
      .map(({ use, manifest: { version, description } }) => ({
        use,
        version,
        state: Object.hasOwn(steps, use) ? "config" : "bundled",
        description,
      }));
    for (const { use, version, path } of listInstalled()) {
      try {
        const { description } = (await host.inspect(path)).manifest;
        found.push({ use, version, state: resolveInstalled(use) === path ? "installed" : "superseded", description });
      } catch (error) {
        if (!(error instanceof SluicewayError)) throw error;
        found.push({ use, version, state: "broken", description: error.problems[0].message });
      }
    }
    return found;
  });
  print(options.json ? toJson(entries) : table(entries.map((entry) => Object.values(entry))));
}
