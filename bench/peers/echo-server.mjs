// The HTTP framework under `serve`, doing nothing but sending each body back.
import { serve } from "@hono/node-server";
import { Hono } from "hono";

const app = new Hono().post("/", async (context) => context.body(await context.req.text()));
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => console.log(`http://127.0.0.1:${port}`));
