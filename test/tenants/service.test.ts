import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { project } from "../support/cli.ts";
import { buildFixture } from "../support/plugin.ts";

const SERVICE = packagePath("examples/tenants/service.js");
const quote = readFileSync(await buildFixture("examples/tenants/quote/plugin.as.ts"));

test("the example service takes uploads, grants by tenant, looks up prices and bills by fuel", async () => {
  expect(readFileSync(SERVICE, "utf8").split("\n").length).toBeLessThan(150);
  const tenants = JSON.parse(readFileSync(packagePath("examples/tenants/tenants.json"), "utf8"));
  tenants.broke = { ...tenants.acme, token: "example-broke", budget: 1 };
  const here = project({ "tenants.json": JSON.stringify(tenants) });
  const { output } = here.start(process.execPath, [SERVICE, "tenants.json"], { PORT: "0" });
  await vi.waitFor(() => expect(output.stdout, output.stderr).toContain("Listening"), { timeout: 30_000 });
  const [origin] = output.stdout.match(/http\S+/);
  const ask = async (tenant, path, body) => {
    const headers = { authorization: `Bearer example-${tenant}` };
    const response = await fetch(origin + path, { method: body ? "POST" : "GET", headers, body });
    return { status: response.status, ...(await response.json()) };
  };
  const order = JSON.stringify({ plugin: "quote", with: { column: "sku" }, rows: [{ sku: "tea" }, { sku: "gin" }] });

  expect(await ask("acme", "/plugins", quote)).toMatchObject({
    name: "quote",
    asks: [expect.stringContaining("price")],
  });
  const uploaded = await ask("acme", "/bill");
  const answer = await ask("acme", "/run", order);
  expect(answer).toMatchObject({
    rows: [{ sku: "tea", price: "2.50" }],
    errors: [{ _error: { code: "unknown-product" } }],
  });
  expect(answer.fuel).toBeGreaterThan(0);
  expect(await ask("acme", "/bill")).toMatchObject({ fuel: uploaded.fuel + answer.fuel, cents: 1 });

  expect((await ask("bolt", "/run", order)).status).toBe(404);
  await ask("bolt", "/plugins", quote);
  expect(await ask("bolt", "/run", order)).toMatchObject({ status: 403, problems: [{ code: "grant-missing" }] });
  await ask("broke", "/plugins", quote);
  expect((await ask("broke", "/run", order)).status).toBe(402);
  expect((await ask("nobody", "/bill")).status).toBe(401);
  expect((await ask("acme", "/plugins", "no plugin")).status).toBe(422);
  expect((await ask("acme", "/run", "{")).status).toBe(400);
});
