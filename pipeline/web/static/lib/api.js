// Calls to the HTTP API. A refusal becomes an ApiError with the server's own words.

import { el, queryString } from "./dom.js";

const MAX_LIMIT = 5000;

export class ApiError extends Error {}

export function apiUrl(path, parameters = {}) {
  return `api/${path}${queryString(parameters)}`;
}

export async function get(path, parameters) {
  return (await call(apiUrl(path, parameters))).json();
}

/** The items of an answer in JSON lines, as they come. */
export async function* lines(path, parameters) {
  const response = await call(apiUrl(path, parameters));
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let rest = "", part; !(part = await reader.read()).done;) {
      const whole = (rest + part.value).split("\n");
      rest = whole.pop();
      yield* whole.map((line) => JSON.parse(line));
    }
  } finally {
    await reader.cancel();
  }
}

/** The items of every page. */
export async function getAll(path, parameters) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...parameters, cursor, limit: MAX_LIMIT });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** The body is a Blob, or else is sent as JSON. */
export async function send(method, path, parameters, body) {
  const json = { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await call(apiUrl(path, parameters), { method, ...(body instanceof Blob ? { body } : json) });
  return response.status === 204 ? null : response.json();
}

/** Fetching it first lets a refusal be shown in the page. A stream is then left to the browser, as it may be long. */
export async function download(path, parameters) {
  const href = apiUrl(path, parameters);
  const response = await call(href);
  if (response.headers.has("Content-Length")) {
    const fetched = URL.createObjectURL(await response.blob());
    save(fetched, response);
    setTimeout(() => URL.revokeObjectURL(fetched), 60_000);
  } else {
    await response.body.cancel();
    save(href, response);
  }
}

function save(href, response) {
  el("a", { href, download: response.headers.get("Content-Disposition").split('"')[1] }).click();
}

async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new ApiError("The server can't be reached. Check that crosscam is still running.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new ApiError(refusal.detail ?? `The server answered ${response.status} ${response.statusText}.`);
}
