import { Value, ValueKind } from "../values/value";
import { Requests } from "./manifest";

/** What the step that is being configured has said about itself so far. */
@final
export class Shape {
  issues: Value = Value.list();
  form: Value = Value.map();
  protects: string[] = [];
  requests: Requests = new Requests();

  issue(message: string, code: string, property: string): void {
    this.issues.push(Value.map().set("message", message).setIfAny("code", code).setIfAny("property", property));
  }

  formOf(property: string): Value {
    return this.form.nested(property, ValueKind.Map);
  }
}

export let shape = new Shape();

export function resetShape(): void {
  shape = new Shape();
}
