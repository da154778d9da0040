// The facts of the site, as /api/site gives them, kept fresh by the event stream.

import { apiUrl, get } from "./api.js";

const RETRY_MS = 5000;

export const site = {};

export async function loadSite() {
  Object.assign(site, await get("site"));
}

/** Calls back whenever the store has changed, and when the server is lost or found again. */
export function watchSite(onChange, onConnection) {
  let events;
  const follow = () => {
    events?.close();
    // A browser opens only six connections to a server, so tabs that nobody looks at give theirs up.
    if (document.hidden) return;
    events = new EventSource(apiUrl("events", { only: "site" }));
    events.onopen = () => onConnection(true);
    events.onerror = () => {
      onConnection(false);
      // The browser tries again by itself, except after an error's status, as from a proxy.
      if (events.readyState === EventSource.CLOSED) setTimeout(follow, RETRY_MS);
    };
    events.addEventListener("site", (event) => {
      const fresh = JSON.parse(event.data);
      if (JSON.stringify(fresh) === JSON.stringify(site)) return;
      Object.assign(site, fresh);
      onChange();
    });
  };
  document.addEventListener("visibilitychange", follow);
  follow();
}
