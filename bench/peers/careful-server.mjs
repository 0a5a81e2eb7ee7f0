// careful.mjs behind the HTTP framework that `serve` uses. Its argument is the job, as JSON.
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { maskRows } from "./careful.mjs";

const { masked, dirty } = JSON.parse(process.argv[2]);
const app = new Hono().post("/", async (context) =>
  context.json({ out: maskRows(await context.req.json(), masked, dirty) }),
);
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => console.log(`http://127.0.0.1:${port}`));
