import { log } from "./log-source.mjs";
import { outbox } from "./outbox-sink.mjs";

export default { steps: { log, outbox } };
