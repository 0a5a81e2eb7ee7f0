import { Bytes, Text } from "../values/text";
import { httpAdd, httpAddSecret, httpQueue, httpSend } from "./imports.abi";
import { ANSWER, Refusal, textAt } from "./refusal";

const MOST_QUEUED = 1024;
const MOST_QUEUED_BYTES = 32 << 20;
const RESPONSE_SIZE = 24;
const PAIR_SIZE = 16;

export enum Method {
  Get,
  Head,
  Post,
  Put,
  Patch,
  Delete,
}

enum Place {
  Header,
  Query,
}

@final
class Part {
  constructor(
    readonly place: Place,
    readonly name: Text,
    readonly value: Text,
    readonly secret: Text | null,
  ) {}
}

/** A request to an origin that the grant allows. URLs, values and bodies are a `string` or a `Text`. */
@final
export class Request {
  /** Milliseconds to connect, and to wait for each part of the response; 0 for the host's default. */
  connectTimeout: i32 = 0;
  readTimeout: i32 = 0;
  /** How often the host tries again after a failed connection, 429, 502, 503 or 504. At most 5. */
  retries: u8 = 0;
  /** The receiver can spot a repeat, so even a POST or PATCH may be tried again. */
  repeatable: bool = false;
  private content: Bytes = Text.from("");
  private parts: Part[] = [];

  private constructor(
    private method: Method,
    private url: Text,
  ) {}

  static to<T>(url: T, method: Method = Method.Get): Request {
    return new Request(method, Text.from(url));
  }

  /** Sends them many at a time, and answers in their order. */
  static sendAll(requests: Request[]): Response[] {
    const responses: Response[] = [];
    let bytes = 0;
    for (let index = 0; index < requests.length; index++) {
      const size = requests[index].content.length;
      if (index - responses.length === MOST_QUEUED || (bytes > 0 && bytes + size > MOST_QUEUED_BYTES)) {
        sendQueued(responses);
        bytes = 0;
      }
      requests[index].queue();
      bytes += size;
    }
    if (responses.length < requests.length) sendQueued(responses);
    return responses;
  }

  header<T>(name: string, value: T): Request {
    return this.add(Place.Header, name, Text.from(value), null);
  }

  /** The host escapes it. */
  query<T>(name: string, value: T): Request {
    return this.add(Place.Query, name, Text.from(value), null);
  }

  /** Has the host send a secret setting, which the plugin never sees, after a prefix such as `Bearer `. */
  secretHeader(name: string, setting: string, prefix: string = ""): Request {
    return this.add(Place.Header, name, Text.from(prefix), Text.from(setting));
  }

  secretQuery(name: string, setting: string): Request {
    return this.add(Place.Query, name, Text.from(""), Text.from(setting));
  }

  body<T>(content: T, type: string): Request {
    this.content = Text.from(content);
    return this.header("content-type", type);
  }

  send(): Response {
    return Request.sendAll([this])[0];
  }

  private add(place: Place, name: string, value: Text, secret: Text | null): Request {
    this.parts.push(new Part(place, Text.from(name), value, secret));
    return this;
  }

  private queue(): void {
    const url = this.url;
    const body = this.content;
    httpQueue(
      this.method,
      url.start,
      url.length,
      body.start,
      body.length,
      this.connectTimeout,
      this.readTimeout,
      this.retries,
      this.repeatable,
    );
    for (let index = 0; index < this.parts.length; index++) {
      const part = this.parts[index];
      const name = part.name;
      const value = part.value;
      const secret = part.secret;
      if (!secret) httpAdd(part.place, name.start, name.length, value.start, value.length);
      else httpAddSecret(part.place, name.start, name.length, value.start, value.length, secret.start, secret.length);
    }
  }
}

/** A refusal here does not fail the step: check `ok`, and call `refusal.raise()` to give up. */
@final
export class Response {
  /** 0 when there is a `refusal`. */
  status: i32 = 0;
  refusal: Refusal | null = null;
  body: Bytes = Text.from("");
  /** Names and values in turn. */
  private headers: Text[] = [];

  constructor(address: usize) {
    if (load<u8>(address)) {
      this.refusal = Refusal.at(address + 4);
    } else {
      this.status = load<u16>(address, 4);
      this.body = textAt(address + 16);
      for (let index = 0; index < load<i32>(address, 12); index++) {
        const pair = load<usize>(address, 8) + PAIR_SIZE * index;
        this.headers.push(textAt(pair));
        this.headers.push(textAt(pair + 8));
      }
    }
  }

  /** The status is from 200 to 299. */
  get ok(): bool {
    return this.status >= 200 && this.status < 300;
  }

  /** The status says that the server is busy or broken for now. */
  get mayPass(): bool {
    return this.status === 408 || this.status === 429 || (this.status >= 500 && this.status !== 501);
  }

  /** The first header of this name, in any letter case. */
  header(name: string): Text | null {
    const wanted = Text.from(name).toLowerCase();
    for (let index = 0; index < this.headers.length; index += 2) {
      if (this.headers[index].equals(wanted)) return this.headers[index + 1];
    }
    return null;
  }
}

function sendQueued(responses: Response[]): void {
  httpSend(ANSWER);
  for (let index = 0; index < load<i32>(ANSWER, 4); index++) {
    responses.push(new Response(load<usize>(ANSWER) + RESPONSE_SIZE * index));
  }
}
