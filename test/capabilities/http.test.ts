import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { server } from "../support/server.ts";
import { SECRET, site } from "./support.ts";

const rule = ({ origin }, more = {}) => ({ origin, methods: ["GET"], ...more });
const reasons = (results) => results.map((result) => result.split(/[: ]/)[0]);
const redirecting = (status, location) => (request, response) =>
  request.url.startsWith("/start") ? response.writeHead(status, { location }).end() : "arrived";

describe("matching", () => {
  test("sends each granted method, with its headers and body, over one connection", async () => {
    const api = await server(({ method }, response) => response.setHeader("x-method", method).end());
    const methods = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];
    const calls = methods.map(
      (method, at) => `http.send ${method} ${api.origin}/ show - X-Method${at > 1 ? " body text/plain é" : ""}`,
    );
    expect(await (await site()).probe(calls, { http: [rule(api, { methods })] })).toEqual(
      methods.map((it) => `200 ${it}`),
    );
    expect(api.requests[2]).toMatchObject({ body: "é", headers: { "content-type": "text/plain" } });
    expect(new Set(api.requests.slice(2).map(({ port }) => port)).size).toBe(1);
  });

  test("another scheme, host, port, method or path is denied before anything is sent", async () => {
    const [api, other] = [await server(), await server()];
    const urls = [`https://127.0.0.1:${api.port}/v1/`, `http://localhost:${api.port}/v1/`, `${other.origin}/v1/`];
    urls.push(...["/v10", "/v1/../admin", "/v1/%2e%2e/admin", "/v1/..%2fadmin"].map((path) => api.origin + path));
    const calls = [...urls.map((url) => `http.send GET ${url}`), `http.send POST ${api.origin}/v1/`];
    const results = await (await site()).probe([...calls, `http.send GET ${api.origin}/v1/a`], {
      http: [rule(api, { path: "/v1/" })],
    });
    expect(reasons(results)).toEqual([...calls.map(() => "denied"), "200"]);
    expect([...api.requests, ...other.requests].map(({ url }) => url)).toEqual(["/v1/a"]);
  });

  test("a plugin cannot set Host, split a header, or put a password in the URL", async () => {
    const api = await server();
    const headers = [
      ["Host", "b"],
      ["x", "a\r\nhost: b"],
      ["x\r\nhost", "b"],
      ["Content-Length", "0"],
      ["X-HTTP-Method-Override", "DELETE"],
    ];
    const calls = headers.map((header) => ["http.send", "GET", api.origin, "header", ...header]);
    calls.push(["http.send", "GET", api.origin.replace("//", "//a:b@")], ["http.send", "GET", `blob:${api.origin}/a`]);
    expect(new Set(reasons(await (await site()).probe(calls, { http: [rule(api)] })))).toEqual(new Set(["invalid"]));
    expect(api.requests).toEqual([]);
  });

  test("a preview sends only GET and HEAD", async () => {
    const [api, here] = [await server(), await site()];
    const calls = ["GET", "POST"].map((method) => `http.send ${method} ${api.origin}`);
    await here.host.preview(here.probing(calls, { http: [rule(api, { methods: ["GET", "POST"] })] }), {
      step: "probe",
    });
    expect(api.requests.map(({ method }) => method)).toEqual(["GET"]);
  });
});

describe("redirects", () => {
  test("each is checked afresh", async () => {
    const other = await server();
    const api = await server(redirecting(302, `${other.origin}/`));
    expect(reasons(await (await site()).probe([`http.send GET ${api.origin}/start`], { http: [rule(api)] }))).toEqual([
      "denied",
    ]);
    expect(other.requests).toEqual([]);
  });

  test("credentials follow one within the origin, and never to another", async () => {
    const other = await server();
    const near = await server(redirecting(302, "/end"));
    const far = await server(redirecting(307, `${other.origin}/?key=${encodeURIComponent(SECRET)}`));
    const credentials = "secret-header x-key key secret-query key key header cookie c=1 header accept text/plain";
    const http = [near, far, other].map((it) => rule(it, { secrets: ["key"] }));
    const calls = [near, far].map(({ origin }) => `http.send GET ${origin}/start ${credentials}`);
    expect(await (await site()).probe(calls, { http })).toEqual(["200 arrived", "200 hello"]);
    expect(near.requests[1]).toMatchObject({
      url: `/end?key=${encodeURIComponent(SECRET)}`,
      headers: { "x-key": `Key ${SECRET}` },
    });
    expect(other.requests).toMatchObject([{ url: "/", headers: { accept: "text/plain" } }]);
    expect(JSON.stringify(other.requests)).not.toMatch(/s3cr3t|cookie/);
  });

  test("a 303 after a POST is followed by a GET with no body, where the grant allows one", async () => {
    const api = await server(redirecting(303, "/end"));
    const post = async (methods) =>
      (await site()).probe([`http.send POST ${api.origin}/start body text/plain rows`], {
        http: [rule(api, { methods })],
      });
    expect(await post(["GET", "POST"])).toEqual(["200 arrived"]);
    expect(api.requests[1]).toMatchObject({ method: "GET", url: "/end", body: "" });
    expect(api.requests[1].headers).not.toHaveProperty("content-type");
    expect([reasons(await post(["POST"])), api.requests.length]).toEqual([["303"], 3]);
  });

  test("a POST whose result cannot be had gets its 303, and no status that would have it sent again", async () => {
    const api = await server(({ method }, response) =>
      response.writeHead(method === "POST" ? 303 : 503, { location: "/end" }).end(),
    );
    const http = [rule(api, { methods: ["GET", "POST"] })];
    expect(reasons(await (await site()).probe([`http.send POST ${api.origin}/start`], { http }))).toEqual(["303"]);
  });

  test("a POST is not turned into a GET, and a loop ends", async () => {
    const [moved, loop] = [await server(redirecting(302, "/end")), await server(redirecting(302, "/start"))];
    const calls = [`http.send POST ${moved.origin}/start`, `http.send GET ${loop.origin}/start`];
    const results = await (await site()).probe(calls, {
      http: [rule(moved, { methods: ["GET", "POST"] }), rule(loop)],
    });
    expect([reasons(results), loop.requests.length]).toEqual([["302", "failed"], 6]);
  });
});

describe("addresses", () => {
  const resolver = async () => ["127.0.0.1"];

  test("a public name that resolves to this machine needs `private`", async () => {
    const [api, here] = [await server(), await site({}, { resolver })];
    const named = { origin: `http://api.example.test:${api.port}` };
    const calls = [`http.send GET ${named.origin}/open/`, `http.send GET ${named.origin}/`];
    const results = await here.probe(calls, { http: [rule(named, { path: "/open/", private: true }), rule(named)] });
    expect([reasons(results), api.requests.length]).toEqual([["200", "denied"], 1]);
    const [added] = Object.values(parse(here.logs[0].detail).plugins);
    expect(await here.probe(calls.slice(1), { http: [rule(named), ...added.http] })).toEqual(["200 hello"]);
  });

  test("the operator's proxy is used, after the same check", async () => {
    const [api, proxy] = [await server(), await server(() => "by proxy")];
    const here = await site({}, { resolver, env: { API_KEY: SECRET, HTTP_PROXY: proxy.origin } });
    const [open, closed] = ["open", "closed"].map((name) => ({ origin: `http://${name}.example.test:${api.port}` }));
    const calls = [open, closed, api].map(({ origin }) => `http.send GET ${origin}/a`);
    const results = await here.probe(calls, { http: [rule(open, { private: true }), rule(closed), rule(api)] });
    expect(results).toEqual(["200 by proxy", expect.stringMatching(/^denied/), "200 hello"]);
    expect(proxy.requests.map(({ url }) => url)).toEqual([`${open.origin}/a`]);
  });
});

describe("retries and time-outs", () => {
  test("Retry-After is honoured", async () => {
    const api = await server((_, response, count) =>
      count > 1 ? "hello" : response.writeHead(429, { "retry-after": "1" }).end(),
    );
    expect(await (await site()).probe([`http.send GET ${api.origin} retries - 2`], { http: [rule(api)] })).toEqual([
      "200 hello",
    ]);
    expect(api.requests[1].at - api.requests[0].at).toBeGreaterThan(990);
  });

  test("Retry-After also holds back the next call", async () => {
    const api = await server((_, response) => response.writeHead(503, { "retry-after": "1" }).end());
    await (await site()).probe([`repeat 2 http.send GET ${api.origin}`], { http: [rule(api)] });
    expect(api.requests[1].at - api.requests[0].at).toBeGreaterThan(990);
  });

  test("a Retry-After of over a minute is left to the plugin", async () => {
    const api = await server((_, response) => response.writeHead(503, { "retry-after": "3600" }).end("later"));
    const results = await (await site()).probe([`http.send GET ${api.origin} retries - 5`], { http: [rule(api)] });
    expect([results, api.requests.length]).toEqual([["503 later"], 1]);
  });

  test.each([
    ["-", 1],
    ["repeatable", 2],
  ])("a POST marked %s whose connection drops is sent %i times", async (mark, times) => {
    const api = await server((_, response) => response.destroy());
    const results = await (await site()).probe([`http.send POST ${api.origin} retries ${mark} 1`], {
      http: [rule(api, { methods: ["POST"] })],
    });
    expect([reasons(results), api.requests.length]).toEqual([["unavailable"], times]);
  });

  test("a silent server meets the read time-out, and the wait is not the plugin's time", async () => {
    const api = await server(() => undefined);
    const grant = { http: [rule(api)], limits: { "call-time": "400ms" } };
    const [result] = await (await site()).probe([`http.send GET ${api.origin} read-timeout - 700`], grant);
    expect(result).toMatch(/^unavailable: .*Timeout/);
  });

  test("cancelling a run ends its requests", async () => {
    const cancel = new AbortController();
    let closed = Promise.resolve(false);
    const api = await server((_, response) => {
      closed = new Promise((resolve) => response.on("close", () => resolve(true)));
      cancel.abort();
    });
    const running = (await site()).probe(
      [`http.send GET ${api.origin}`],
      { http: [rule(api)] },
      { run: { signal: cancel.signal } },
    );
    await expect(running).rejects.toMatchObject({ code: "cancelled" });
    expect(await closed).toBe(true);
  });
});

describe("bounds", () => {
  test("one call has many requests in flight, but no more than 32", async () => {
    let [open, most] = [0, 0];
    const api = await server(async () => {
      most = Math.max(most, ++open);
      while (most < 32) await sleep(5);
      await sleep(20);
      return String(open--);
    });
    await (await site()).probe([`http.send GET ${api.origin} times - 80`], { http: [rule(api)] });
    expect([most, api.requests.length]).toEqual([32, 80]);
  });

  test.each([deflateSync, deflateRawSync])("deflate is read with and without its header (%#)", async (pack) => {
    const api = await server((_, response) => response.setHeader("content-encoding", "deflate").end(pack("packed")));
    expect(await (await site()).probe([`http.send GET ${api.origin}/`], { http: [rule(api)] })).toEqual(["200 packed"]);
  });

  test("text in a declared charset arrives as UTF-8, and other bytes as they are", async () => {
    const cases = [
      ["application/json; charset=ISO-8859-1", Buffer.from("Zürich", "latin1"), "200 Zürich"],
      ['text/csv;Charset="windows-1252"', Buffer.of(0x80, 0x35), "200 €5"],
      ["text/plain; charset=utf-16le", Buffer.from(`\ufeffé ${SECRET}`, "utf16le"), "200 é [secret]"],
      ["text/plain; charset=Shift_JIS", Buffer.of(0x93, 0xfa), "200 日"],
      ["application/octet-stream; charset=ISO-8859-1", Buffer.from("é"), "200 é"],
      ["text/plain; charset=Shift_JIS", Buffer.of(0x93), expect.stringMatching(/^failed.*charset/)],
    ];
    const api = await server(({ url }, response) => {
      const [type, body] = cases[url.slice(1)];
      response.setHeader("content-type", type).end(body);
    });
    const calls = cases.map((_, at) => `http.send GET ${api.origin}/${at} secret-header x-key key`);
    calls.push(`http.send GET ${api.origin}/0 show - content-type`);
    expect(await (await site()).probe(calls, { http: [rule(api, { secrets: ["key"] })] })).toEqual([
      ...cases.map(([, , expected]) => expected),
      "200 application/json; charset=utf-8",
    ]);
  });

  test("a response is decompressed, up to a limit", async () => {
    const bodies = {
      "/gzip": gzipSync("packed"),
      "/br": brotliCompressSync("packed"),
      "/gzip?bomb": gzipSync(Buffer.alloc(17 << 20)),
    };
    const api = await server(({ url }, response) => {
      if (url === "/large") return Buffer.alloc(17 << 20);
      response.setHeader("content-encoding", url.split(/[/?]/)[1]).end(bodies[url]);
    });
    const calls = [...Object.keys(bodies), "/large"].map((path) => `http.send GET ${api.origin}${path}`);
    const over = "limit: The response is over 16 MiB.";
    expect(await (await site()).probe(calls, { http: [rule(api)] })).toEqual(["200 packed", "200 packed", over, over]);
  });
});

test("the connect time-out ends a handshake that the server never answers", async () => {
  const silent = createServer((socket) => socket.resume().on("error", () => {}));
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close());
  const origin = `https://127.0.0.1:${silent.address().port}`;
  const call = `http.send GET ${origin}/ connect-timeout - 1000 retries - 0`;
  const [result] = await (await site()).probe([call], { http: [rule({ origin })] });
  expect(result).toMatch(/^unavailable: .*Connect Timeout.*1000 ?ms/);
});
