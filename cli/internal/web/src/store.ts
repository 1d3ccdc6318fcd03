// The page has two pieces of state: its URL, which has all that a view shows, and its connection to the log.

let redraw = () => {};

export function onChange(listener: () => void) {
  redraw = listener;
}

export type Screen = "/" | "/map" | "/job" | "/whatif";

/** The parameters of a URL. */
export interface View {
  at: string;
  incident: string;
  span: string;
  place: string;
  group: string;
  load: string;
  ethernet: string;
  fail: string;
  job: string;
  hosts: string;
  peers: string;
  since: string;
  until: string;
}

// A browser takes only about ten changes of its URL a second, and a drag makes more. So the address bar lags a little.
let search = location.search;
let lag = 0;

export function param(name: keyof View): string {
  return new URLSearchParams(search).get(name) ?? "";
}

/** The present URL with some changes. An empty value takes a parameter away. */
export function href(changes: Partial<View>, screen?: Screen): string {
  const params = new URLSearchParams(search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  const query = params.toString().replaceAll("%3A", ":").replaceAll("%2C", ",");
  return (screen ?? location.pathname) + (query && `?${query}`);
}

function showURL() {
  clearTimeout(lag);
  lag = 0;
  history.replaceState(null, "", location.pathname + search);
}

/** Only a push may change the screen. */
export function go(url: string, how: "push" | "replace" = "push") {
  if (how === "push") {
    if (lag) showURL();
    history.pushState(null, "", url);
  } else {
    lag ||= setTimeout(showURL, 350);
  }
  search = new URL(url, location.href).search;
  redraw();
}

addEventListener("popstate", () => {
  search = location.search;
  redraw();
});

addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[href^='/']") : null;
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(link.getAttribute("href") ?? "/");
  }
});

export const connection = {
  signedOut: false,
  /** Since when the server has not been heard, or 0. */
  lost: 0,
  /** Rises whenever an answer about the present may have changed. */
  version: 0,
  /** Rises whenever the server is found again. */
  returns: 0,
};

export function update(changes: Partial<typeof connection>) {
  Object.assign(connection, changes);
  redraw();
}

const retryAfter = 1000;
const silenceLimit = 15000; // three of the server's heartbeats

/** Follows the log for good. A hidden page lets go, since a browser has only six connections to a server. */
export function follow() {
  let stream: EventSource | undefined;
  let timer = 0;
  const retryIn = (delay: number, action: () => void) => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
  const lose = () => {
    stream?.close();
    update({ lost: connection.lost || Date.now() });
    retryIn(retryAfter, open);
  };
  const open = async () => {
    stream?.close();
    clearTimeout(timer);
    if (document.hidden || connection.signedOut) return;
    if (connection.lost) {
      // A stream does not tell why it was refused.
      const refused = await fetch("/api/v1/moment?at=1").then(
        (response) => response.status === 401,
        () => false,
      );
      if (refused) return update({ signedOut: true });
    }
    stream?.close();
    stream = new EventSource("/api/v1/events?brief=true");
    stream.onerror = lose;
    stream.onmessage = () => {
      retryIn(silenceLimit, lose);
      const returns = connection.returns + (connection.lost ? 1 : 0);
      update({ lost: 0, version: connection.version + 1, returns });
    };
    retryIn(silenceLimit, lose);
  };
  document.addEventListener("visibilitychange", open);
  open();
}
