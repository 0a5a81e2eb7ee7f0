import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A loopback server that keeps its requests. `answer` may return a body, or use the response itself. With `tls`, it speaks HTTPS. */
export async function server(answer = () => "hello", tls?: { key: string; cert: string }) {
  const requests = [];
  const listener = (tls ? createSecureServer(tls) : createServer()).on("request", async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, at: performance.now(), port: request.socket.remotePort };
    requests.push(seen);
    seen.body = (await buffer(request)).toString();
    const body = await answer(seen, response, requests.length);
    if (typeof body === "string" || ArrayBuffer.isView(body)) response.end(body);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => listener.close().closeAllConnections());
  const { port } = listener.address();
  return { origin: `${tls ? "https" : "http"}://127.0.0.1:${port}`, port, requests };
}
