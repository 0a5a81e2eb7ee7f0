// A service that runs its customers' plugins. See docs/tenants.md. Start it with: node service.js tenants.json
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Batch, createHost, SluicewayError } from "sluiceway";

const LARGEST_BODY = 8 * 2 ** 20;
const MOST_PLUGINS = 20;
const CENTS_PER_MILLION_FUEL = 1;

const host = await createHost({
  onLog: ({ level, plugin, message }) => console.error(level, plugin, message),
  functions: {
    price: {
      description: "A product's price for the tenant that asks, or null.",
      arguments: ["text"],
      returns: "decimal(10,2)",
      // A real service would await its database here, once for the whole batch.
      call: ([products], { tenant }) => products.map((product) => tenants.get(tenant).prices.get(product)),
    },
  },
});

const hashOf = (text) => createHash("sha256").update(text).digest("hex");
const tenants = new Map();
const byToken = new Map();
for (const [name, { token, grant, prices, budget }] of Object.entries(
  JSON.parse(readFileSync(process.argv[2], "utf8")),
)) {
  const tenant = { name, grant, prices: new Map(Object.entries(prices)), plugins: new Map() };
  tenants.set(name, tenant);
  // By hash, so that the time a look-up takes says nothing of a token.
  byToken.set(hashOf(`Bearer ${token}`), tenant);
  host.tenant(name).budget = budget;
}

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Keeps a plugin under its own name, in place of an earlier version, and shows what it asks for. */
async function upload(tenant, request) {
  const plugin = await host.load(await bodyOf(request), { tenant: tenant.name });
  const { name, version } = plugin.manifest;
  if (!tenant.plugins.has(name) && tenant.plugins.size >= MOST_PLUGINS)
    throw new Refusal(409, `You may have ${MOST_PLUGINS} plugins.`);
  tenant.plugins.set(name, plugin);
  return { name, version, digest: plugin.digest, asks: plugin.asks };
}

/** Sends rows through a plugin, which gets what its tenant is granted and nothing else. */
async function run(tenant, request, signal) {
  const { plugin: name, with: properties, rows } = await jsonOf(request);
  const plugin = tenant.plugins.get(name);
  if (!plugin) throw new Refusal(404, "You have no plugin of that name. Upload it first.");
  if (!Array.isArray(rows)) throw new Refusal(400, 'Give "rows", a list of objects.');
  const session = await host.open(plugin, { tenant: tenant.name, grant: tenant.grant, with: properties, signal });
  try {
    const { out, errors } = await session.process(Batch.fromRows(rows), { signal });
    // A plugin that sums or sorts holds rows back until its input ends.
    const last = rows.length > 0 ? [await session.finish()] : [];
    return {
      rows: [out, ...last.map((rest) => rest.out)].flatMap((batch) => batch.toRows()),
      errors: [errors, ...last.map((rest) => rest.errors)].flatMap((batch) => batch.toRows()),
      fuel: session.summary().steps.reduce((sum, { fuel = 0 }) => sum + fuel, 0),
    };
  } finally {
    await session.close();
  }
}

/** The tenant's count has all its work, failed calls included. */
function bill(tenant) {
  const { fuel, budget } = host.tenant(tenant.name);
  return { fuel, budget, cents: Math.ceil((fuel / 1e6) * CENTS_PER_MILLION_FUEL) };
}

async function bodyOf(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= LARGEST_BODY) chunks.push(chunk);
  }
  if (size > LARGEST_BODY) throw new Refusal(413, `A request may have ${LARGEST_BODY} bytes.`);
  return Buffer.concat(chunks);
}

async function jsonOf(request) {
  const body = await bodyOf(request);
  try {
    return JSON.parse(body) ?? {};
  } catch (error) {
    throw new Refusal(400, `The body is not JSON: ${error.message}`);
  }
}

function failureOf(error) {
  if (error instanceof Refusal) return [error.status, { problems: [{ message: error.message }] }];
  if (error instanceof SluicewayError) {
    const status = error.code === "tenant-fuel" ? 402 : error.category === "grant" ? 403 : 422;
    return [status, { problems: error.problems }];
  }
  console.error(error);
  return [500, { problems: [{ message: "The service failed." }] }];
}

const ROUTES = { "POST /plugins": upload, "POST /run": run, "GET /bill": bill };

async function answer(request, signal) {
  const tenant = byToken.get(hashOf(request.headers.authorization ?? ""));
  if (!tenant) throw new Refusal(401, "Send your token as `Authorization: Bearer TOKEN`.");
  const route = ROUTES[`${request.method} ${request.url}`];
  if (!route) throw new Refusal(404, `Use one of: ${Object.keys(ROUTES).join(", ")}.`);
  return [200, await route(tenant, request, signal)];
}

const server = createServer(async (request, response) => {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const [status, body] = await answer(request, gone.signal).catch(failureOf);
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify(body, (_, value) => (typeof value === "bigint" ? String(value) : value)));
});
server.listen(Number(process.env.PORT ?? 8080), "127.0.0.1", () =>
  console.log(`Listening on http://127.0.0.1:${server.address().port}`),
);
