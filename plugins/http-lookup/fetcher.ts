import { Bytes, fail, hasFailed, KeyIndex, Reader, retry, Text } from "sluiceway/sdk";
import { Cache, Items, Log, Reason, Request, Response, Scope } from "sluiceway/sdk/capabilities";
import { pick } from "./json";

/** Enough to keep the host's connections busy, and few enough that other workers do not wait long. */
const ROUND = 256;
const RETRIES: u8 = 3;
const NOT_FOUND = 404;

/** What became of one URL. */
export class Answer {
  /** Empty when there is a body. */
  code: string = "";
  problem: string = "";
  body: Bytes = Text.from("");
  /** For each path. */
  values: (Text | null)[] = [];
}

/** Gets each URL once, over all batches and workers. The cache holds the status and then the body. */
export class Fetcher {
  private cache: Cache = new Cache("answers", Scope.Step);
  private paths: string[][];

  constructor(
    paths: string[],
    private lifetime: i64,
    private prepare: ((request: Request) => void) | null,
  ) {
    this.paths = paths.map<string[]>((path: string) => path.split("."));
  }

  /** An answer for each URL, unless the call has failed. */
  fetch(urls: KeyIndex): Answer[] {
    const answers: Answer[] = [];
    for (let number = 0; number < urls.size; number++) answers.push(new Answer());
    for (let first = 0; first < urls.size && !hasFailed(); first += ROUND) {
      const round: i32[] = [];
      for (let number = first; number < min(first + ROUND, urls.size); number++) round.push(number);
      this.fetchRound(urls, round, answers);
    }
    return answers;
  }

  private fetchRound(urls: KeyIndex, round: i32[], answers: Answer[]): void {
    const claimed = this.cache.claim(keysOf(urls, round));
    const mine: i32[] = [];
    const theirs: i32[] = [];
    for (let index = 0; index < round.length; index++) {
      if (claimed.found.has(index)) this.readCached(claimed.found.get(index), answers[round[index]]);
      else (claimed.isMine(index) ? mine : theirs).push(round[index]);
    }
    if (mine.length + theirs.length === 0) return;
    this.ask(urls, mine, answers);

    // This also gives up the claims on what could not be cached.
    const found = this.cache.get(keysOf(urls, hasFailed() ? [] : theirs));
    const left: i32[] = [];
    for (let index = 0; index < found.length; index++) {
      if (found.has(index)) this.readCached(found.get(index), answers[theirs[index]]);
      else left.push(theirs[index]);
    }
    this.ask(urls, left, answers);
  }

  private ask(urls: KeyIndex, numbers: i32[], answers: Answer[]): void {
    if (numbers.length === 0) return;
    const prepare = this.prepare;
    const requests: Request[] = [];
    for (let index = 0; index < numbers.length; index++) {
      const request = Request.to(urls.key(numbers[index])).header("accept", "application/json");
      request.retries = RETRIES;
      if (prepare) prepare(request);
      requests.push(request);
    }
    const responses = Request.sendAll(requests);
    Log.count("requests", requests.length);

    const keys = new Items();
    const values = new Items();
    for (let index = 0; index < numbers.length; index++) {
      const response = responses[index];
      if (!this.readResponse(response, answers[numbers[index]])) continue;
      keys.add(urls.key(numbers[index]));
      values
        .next()
        .put<u16>(<u16>response.status)
        .write(response.body);
    }
    this.cache.put(keys, values, this.lifetime);
  }

  /** Returns whether the response says something about its key, and so is worth keeping. */
  private readResponse(response: Response, answer: Answer): bool {
    const refusal = response.refusal;
    const said = `The server answered ${response.status}.`;
    if (refusal && refusal.reason === Reason.Limit) refuse(answer, refusal.code, refusal.message);
    else if (refusal) refusal.raise();
    else if (response.mayPass) retry("server-unavailable", said);
    else if (response.status === 401) fail("not-authorised", `${said} Check the setting api-key, and key-header.`);
    else this.read(response.status, response.body, answer);
    return !refusal && (response.ok ? answer.code !== "not-json" : response.status === NOT_FOUND);
  }

  private readCached(entry: Bytes, answer: Answer): void {
    this.read(new Reader(entry).get<u16>(), entry.slice(2), answer);
  }

  private read(status: i32, body: Bytes, answer: Answer): void {
    const json = (body.startsWith("\ufeff") ? body.slice(3) : body).trim();
    if (status === NOT_FOUND || status === 204) refuse(answer, "not-found", "The server has nothing for this row.");
    else if (status >= 300) refuse(answer, "lookup-refused", `The server answered ${status}.`);
    else {
      const values = pick(json, this.paths);
      answer.body = json;
      if (values) answer.values = values;
      else refuse(answer, "not-json", "The server's answer is not JSON in UTF-8.");
    }
  }
}

function refuse(answer: Answer, code: string, problem: string): void {
  answer.code = code;
  answer.problem = problem;
}

function keysOf(urls: KeyIndex, numbers: i32[]): Items {
  const keys = new Items();
  for (let index = 0; index < numbers.length; index++) keys.add(urls.key(numbers[index]));
  return keys;
}
