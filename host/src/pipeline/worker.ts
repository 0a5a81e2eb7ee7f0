// The entry of every worker thread.

import { PlanningGuests } from "../plugin-adapter/planning-guests.ts";
import type { GuestRequest } from "../plugin-adapter/remote.ts";
import { serve } from "../sandbox/port.ts";
import { Fused } from "./worker/fused.ts";
import type { StageRequest } from "./worker/messages.ts";

const guests = new PlanningGuests();
const stages = new Map<number, Fused>();

serve((request: GuestRequest | StageRequest, transfer) => {
  if ("guest" in request) return guests.handle(request);
  if (request.type === "open") {
    const stage = new Fused(request.spec);
    stages.set(request.stage, stage);
    return stage.open();
  }
  const stage = stages.get(request.stage);
  if (request.type !== "close") return stage?.handle(request, transfer);
  stages.delete(request.stage);
  return stage?.close();
});
