// Calls to the functions of the application that embeds the host.
import { Phase, Signature } from "../kinds/function";
import { thisPlugin } from "../step/manifest";
import { Role } from "../step/role";
import { Value, ValueKind } from "../values/value";
import { Caller, callable } from "./index";

export { Caller };

/** Make one at the top of the file: that adds the function to the plugin's requests. */
@final
export class HostFunction {
  constructor(
    readonly name: string,
    reason: string = "",
    optional: bool = false,
  ) {
    const request = Value.map().set("name", name).setIfAny("reason", reason).setIfAny("optional", optional);
    thisPlugin.requests.toValue().nested("functions", ValueKind.List).push(request);
  }

  /** While configuring: its types, or null unless the host offers it and the plugin is granted it. */
  signature(role: Role): Signature | null {
    const signatures = callable(role);
    for (let index = 0; index < signatures.length; index++) {
      if (signatures[index].name === this.name) return signatures[index];
    }
    return null;
  }

  /** While configuring. For an optional function, look at `signature` first. */
  caller(role: Role): Caller {
    const signature = this.signature(role);
    assert(signature !== null, `The host function "${this.name}" is not offered, or not granted.`);
    return new Caller(changetype<Signature>(signature), Phase.Scalar);
  }
}
