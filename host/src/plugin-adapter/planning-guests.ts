import { Guest } from "./guest.ts";
import type { GuestRequest } from "./remote.ts";

/** The worker's side of `RemoteGuest`. */
export class PlanningGuests {
  private readonly guests = new Map<number, Promise<Guest>>();

  async handle(request: GuestRequest): Promise<unknown> {
    if (request.type === "call" && request.spec) this.guests.set(request.guest, Guest.load(request.spec));
    const loading = this.guests.get(request.guest);
    if (request.type === "dismiss") {
      this.guests.delete(request.guest);
      return (await loading?.catch(() => undefined))?.abandon(false);
    }
    if (!loading) throw new Error("A plugin was called after it was closed.");
    const guest = await loading;
    if (request.type === "memory") return guest.memory();
    const { name, method, args, opened, file } = request;
    if (!opened) return guest.plan(method, args);
    guest.open();
    return guest.call(name, method, ...args, ...(file === undefined ? [] : [guest.lend(file)]));
  }
}
