export interface HttpOptions {
  connectTimeout: number;
  readTimeout: number;
  retries: number;
  repeatable: boolean;
}

/** A header or a query parameter. With `secret`, the value of that setting follows `value`. */
export interface HttpPart {
  place: "header" | "query";
  name: string;
  value: string;
  secret?: string;
}

/** As the plugin made it: nothing is checked yet. */
export interface HttpRequest {
  method: string;
  url: string;
  parts: HttpPart[];
  body: Uint8Array;
  options: HttpOptions;
}

export interface HttpResponse {
  status: number;
  headers: { name: string; value: string }[];
  body: Uint8Array;
}

interface StandInResponse {
  /** By default 200. */
  status?: number;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
}

/** Gets a request as it would be sent, secrets included. If it throws, the connection has failed. */
export type HttpStandIn = (request: {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: Uint8Array;
}) => StandInResponse | Promise<StandInResponse>;

/** Gives the IP addresses of a host name. */
export type Resolver = (hostname: string) => Promise<string[]>;
