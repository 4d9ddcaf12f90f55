// The calls of postedit/protocol.py, to whichever of server and agent served this page.

const TIMEOUT_MS = 30_000;
const token = location.hash.slice(1);

/** A call that failed. The status is 0 if nothing answered. */
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function request(path, body, read, options) {
  let response;
  try {
    response = await fetch(`../api/v1${path}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      // Half of a surrogate pair is no character, and would spoil its whole batch.
      body: body && JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
      signal: AbortSignal.timeout(TIMEOUT_MS),
      cache: "no-store",
      ...options,
    });
    if (response.ok) return await read(response);
  } catch {
    throw new Failure(0, "The server cannot be reached.");
  }
  const problem = await response.json().catch(() => ({}));
  throw new Failure(response.status, problem.error ?? `The server answered with status ${response.status}.`);
}

export const call = (path, body, options) => request(path, body, (response) => response.json(), options);
/** An aid's answer, or null if there is none: work goes on without it. */
export const askAid = (path, body) => call(`/assist/${path}`, body).catch(() => null);
export const fetchFile = (path) => request(path, undefined, (response) => response.blob());
