import type { Channel } from "../channel.ts";
import { checkName, cut } from "../refusal.ts";

export function settingsImport(channel: Channel): object {
  return {
    has(name: string): boolean {
      channel.required();
      return channel.ask("hasSetting", cut(name));
    },
    get: (name: string) => channel.ask("setting", checkName(name)),
    environment: (name: string) => channel.ask("environment", checkName(name)),
  };
}
