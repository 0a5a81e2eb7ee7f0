import type { Link } from "../link.ts";
import { checkName, cut } from "../refusal.ts";

export function settingsImport(link: Link): object {
  return {
    has(name: string): boolean {
      link.required();
      return link.ask("hasSetting", cut(name));
    },
    get: (name: string) => link.ask("setting", checkName(name)),
    environment: (name: string) => link.ask("environment", checkName(name)),
  };
}
