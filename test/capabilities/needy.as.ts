// Cannot configure itself without what it requests.
import { plugin, Sink, sink } from "sluiceway/sdk";
import { Settings } from "sluiceway/sdk/capabilities";

const needy = plugin({ name: "needy", version: "1.0.0", description: "Reads a variable while configuring." });
needy.requests.env("REGION", "to choose a server");
needy.requests.env("COLOUR", "", true);

const step = sink<Needy>();

class Needy extends Sink {
  constructor() {
    super();
    if (Settings.environment("REGION") !== null) step.requests.read("maps");
  }
}
