// The HTTP API. Once its signal is aborted a call yields nothing more, so an answer that has been
// overtaken is never drawn.
import type { Methods, Progress } from "./messages";

export type Method = keyof Methods;

/** What a call needs of the work that it belongs to. */
export interface Job {
  readonly signal: AbortSignal;
  report?(progress: Progress): void;
  /** Tells the person who waits. */
  say?(words: string): void;
}

export class ApiError extends Error {
  /** `status` is a canonical code, such as "NOT_FOUND". */
  constructor(
    readonly status: string,
    message: string,
  ) {
    super(message);
  }
}

/** The API key lasts as long as the browser's tab, and goes nowhere but into a header. */
export const apiKey = {
  get: (): string => sessionStorage.getItem("key") ?? "",
  set: (key: string): void => sessionStorage.setItem("key", key),
};

export function methodUrl(method: Method): string {
  return new URL(`v1/${method}`, document.baseURI).href;
}

function failure(error: unknown, signal: AbortSignal): unknown {
  if (signal.aborted) return signal.reason;
  if (!(error instanceof TypeError)) return error;
  return new ApiError("UNAVAILABLE", "The server does not answer. Is it still running?");
}

function parse<T>(text: string): T {
  const reply = JSON.parse(text);
  if (reply.error) throw new ApiError(reply.error.status, reply.error.message);
  return reply;
}

async function post(method: Method, requests: object[], signal: AbortSignal): Promise<Response> {
  const type = requests.length > 1 ? "application/x-ndjson" : "application/json";
  const headers = new Headers({ "Content-Type": type });
  if (apiKey.get()) headers.set("Authorization", `Bearer ${apiKey.get()}`);
  const body = requests.map((request) => JSON.stringify(request)).join("\n");
  const response = await fetch(methodUrl(method), { method: "POST", headers, body, signal });
  if (response.ok) return response;
  // A proxy in between may refuse in words of its own.
  if (response.headers.get("Content-Type")?.includes("json")) parse(await response.text());
  throw new ApiError("UNKNOWN", `The server answered with HTTP status ${response.status}.`);
}

/** A call with one reply. A list of requests is sent as a stream. */
export async function call<M extends Method>(
  method: M,
  request: object | object[],
  { signal }: Job,
): Promise<Methods[M]> {
  try {
    const response = await post(method, [request].flat(), signal);
    const text = await response.text();
    signal.throwIfAborted();
    return parse(text);
  } catch (error) {
    throw failure(error, signal);
  }
}

/** The replies of a call as they arrive. */
export async function* stream<M extends Method>(
  method: M,
  request: object,
  { signal }: Job,
): AsyncGenerator<Methods[M]> {
  try {
    const response = await post(method, [request], signal);
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    while (reader) {
      const { done, value } = await reader.read();
      signal.throwIfAborted();
      if (done) return;
      const lines = value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) if (line) yield parse(line);
    }
  } catch (error) {
    throw failure(error, signal);
  }
}

/** All replies of a call but its progress, which goes to the job, and the last of them. */
export async function collect<M extends Method>(
  method: M,
  request: object,
  job: Job,
): Promise<{ replies: Methods[M][]; last: Methods[M] }> {
  const replies: Methods[M][] = [];
  for await (const reply of stream(method, request, job)) {
    const { progress } = reply as { progress?: Progress };
    if (progress) job.report?.(progress);
    else replies.push(reply);
  }
  const last = replies.at(-1);
  if (!last) throw new ApiError("UNKNOWN", "The server's answer ended early.");
  return { replies, last };
}
