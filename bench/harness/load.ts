// A load generator for a server of our own on loopback. It speaks just enough HTTP to leave the cores to the server.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";

export interface Server {
  port: number;
  token: string;
  pid: number;
  stop(): Promise<void>;
}

/** Starts a Node program that prints its URL. */
export async function startServer(args: string[]): Promise<Server> {
  const token = randomUUID();
  const env = { ...process.env, SLUICEWAY_TOKEN: token };
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  let lastWords = "";
  child.stderr.on("data", (text) => {
    lastWords = (lastWords + text).slice(-2000);
  });
  const ended = once(child, "close");
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
  if (typeof url !== "string") throw new Error(`The server did not start:\n${lastWords}`);
  async function stop() {
    child.kill();
    await ended;
    process.off("exit", kill);
  }
  return { port: Number(new URL(url).port), token, pid: child.pid as number, stop };
}

export interface Load {
  requests: number;
  connections: number;
  /** Stops sooner, after this many seconds. */
  seconds: number;
  /** The JSON of request `number`, in ASCII. */
  body(number: number): string;
  /** Throws if the answer is wrong. */
  check(number: number, status: number, answer: string, milliseconds: number): void;
}

/** Each connection sends its next request when it has the answer to the last. Gives how many were sent. */
export async function drive({ port, token }: Server, load: Load): Promise<number> {
  const head = `POST / HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${token}\r\ncontent-type: application/json`;
  const deadline = performance.now() + load.seconds * 1000;
  let sent = 0;

  const converse = () =>
    new Promise<void>((resolve, reject) => {
      const socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
      let [number, start, received] = [0, 0, ""];
      const send = () => {
        [start, received] = [performance.now(), ""];
        if (sent >= load.requests || start > deadline) return socket.end(resolve);
        number = sent++;
        const body = load.body(number);
        return socket.write(`${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
      };
      socket.setTimeout(60_000, () => socket.destroy(new Error("No answer for a minute.")));
      socket.on("connect", send).on("error", reject);
      socket.on("close", () => reject(new Error("The server closed a connection.")));
      socket.on("data", (text: string) => {
        received += text;
        const answerAt = received.indexOf("\r\n\r\n") + 4;
        const length = Number(/content-length: (\d+)/i.exec(received)?.[1]);
        if (answerAt < 4 || received.length !== answerAt + length) return;
        try {
          load.check(number, Number(received.slice(9, 12)), received.slice(answerAt), performance.now() - start);
          send();
        } catch (error) {
          socket.destroy(error as Error);
        }
      });
    });

  await Promise.all(Array.from({ length: load.connections }, converse));
  return sent;
}
