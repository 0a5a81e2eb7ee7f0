import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, expect, test } from "vitest";
import { listen } from "../../host/src/server/listen.ts";

const routes = (app) => app.all("/*", async (context) => context.text(`got ${(await context.req.text()).length}`));
const server = await listen(routes, {
  largestBody: 100,
  allowedHosts: ["Rides.example"],
  isPublic: (path) => path === "/open",
});
afterAll(() => server.close());

/** Always dials the test's own server, whatever the headers say. */
async function send({
  path = "/",
  method = "POST",
  body = "",
  token = server.token,
  ...headers
}: Record<string, string>) {
  const sent = request(server.url + path, {
    method,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
  });
  const [response] = await once(sent.end(body), "response");
  const answer = await text(response);
  return response.statusCode === 200 ? answer : `${response.statusCode} ${JSON.parse(answer).problems[0].code}`;
}

test("a server binds to loopback and makes a token of its own", async () => {
  const other = await listen(routes);
  await other.close();
  expect(other.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(other.token).not.toBe(server.token);
});

test("a request needs the token, unless it reads a public path", async () => {
  expect(await send({ body: "abc" })).toBe("got 3");
  expect(await send({ token: "", method: "GET", path: "/open" })).toBe("got 0");
  for (const token of ["", "x".repeat(server.token.length), server.token.slice(0, -1)]) {
    expect(await send({ token, method: "GET" })).toBe("401 token-required");
  }
  expect(await send({ token: "", path: "/open" })).toBe("401 token-required");
});

test("the server answers only to localhost, plain addresses and the names it was given", async () => {
  for (const host of ["localhost:9", "[::1]:9", "rides.example"]) expect(await send({ host })).toBe("got 0");
  for (const host of ["other.example", "localhost.other.example", "127.0.0.1.other.example:80"]) {
    expect(await send({ host, method: "GET", path: "/open" })).toBe("403 unknown-host");
  }
});

test("a page of another origin is refused, even with the token", async () => {
  expect(await send({ origin: server.url })).toBe("got 0");
  for (const origin of ["https://other.example", "http://127.0.0.1:1", "null", ""]) {
    expect(await send({ origin })).toBe("403 foreign-origin");
  }
});

test.each([{}, { "transfer-encoding": "chunked" }])("a body is bounded (%j)", async (headers) => {
  expect(await send({ ...headers, body: "x".repeat(100) })).toBe("got 100");
  expect(await send({ ...headers, body: "x".repeat(101) })).toBe("413 body-too-large");
});

test("a short token and a port in use are refused with advice", async () => {
  await expect(listen(routes, { token: "secret" })).rejects.toMatchObject({ code: "weak-token" });
  await expect(listen(routes, { port: Number(new URL(server.url).port) })).rejects.toThrow(/already in use.*--port/);
});

test("closing lets a request in flight have its answer", async () => {
  let closed: Promise<void>;
  const closing = await listen((app) =>
    app.get("/", async (context) => {
      closed = closing.close();
      await new Promise((resolve) => setTimeout(resolve, 100));
      return context.text("late");
    }),
  );
  const response = await fetch(closing.url, { headers: { authorization: `Bearer ${closing.token}` } });
  expect(await response.text()).toBe("late");
  await closed;
  await expect(fetch(closing.url)).rejects.toThrow();
});
