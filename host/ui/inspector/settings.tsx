import { useState } from "react";
import type { Manifest, Setting } from "../../src/contract/documents.ts";
import { isMapping } from "../../src/support/plain.ts";
import { Field } from "../controls/field.tsx";
import { labelOf } from "../parts/text.tsx";
import { edit, useStore } from "../state/store.ts";
import type { Step } from "../state/wiring.ts";
import { mappingOf, valueAt } from "../state/written.ts";
import { Section } from "./section.tsx";

const SOURCES = { value: "Written here", env: "From an environment variable", file: "From a file" };
type Source = keyof typeof SOURCES;

/** The settings of each plugin that the step uses. All steps of a plugin share them. */
export function Settings({ step, manifest }: { step: Step; manifest?: Manifest }) {
  const byPlugin = Object.entries({ [step.use]: manifest?.settings ?? [], ...step.view?.settings });
  return byPlugin
    .filter(([, settings]) => settings.length > 0)
    .map(([use, settings]) => (
      <Section key={use} title={`Settings of ${use}`}>
        {settings.map((setting) => (
          <SettingField key={setting.name} path={["settings", use, setting.name]} setting={setting} />
        ))}
      </Section>
    ));
}

/** Of a secret, the page knows only where it is kept. */
function SettingField({ path, setting }: { path: string[]; setting: Setting }) {
  const written = useStore(({ now }) => valueAt(now.content, path));
  const secret = setting.kind === "secret";
  const [picked, pick] = useState<Source>(secret ? "env" : "value");
  const [[kind, name] = []] = Object.entries(mappingOf(written));
  const source: Source = kind === "env" || kind === "file" ? kind : written === null || secret ? picked : "value";
  const value = isMapping(written) ? (name ?? null) : secret ? null : written;
  const send = (from: Source, text: typeof value): Promise<void> =>
    edit([{ path, value: from === "value" || text === null ? text : { [from]: text } }], path.join("."));
  const help = [setting.help, secret && "Its value stays on the server."].filter(Boolean).join(" ");
  return (
    <Field
      property={{
        ...setting,
        kind: "text",
        long: setting.kind === "long-text" && source === "value",
        help,
        default: source === "value" ? setting.default : source === "env" ? "The variable's name" : "The file's path",
      }}
      value={value}
      send={(text) => {
        pick(source);
        return send(source, text);
      }}
    >
      <select
        className="setting-source"
        aria-label={`Source of ${labelOf(setting)}`}
        value={source}
        onChange={({ target }) => {
          pick(target.value as Source);
          void send(target.value as Source, value);
        }}
      >
        {Object.entries(SOURCES)
          .slice(secret ? 1 : 0)
          .map(([key, label]) => (
            <option key={key} value={key}>
              {label}
            </option>
          ))}
      </select>
    </Field>
  );
}
