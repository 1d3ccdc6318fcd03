import { useEffect, useRef, useState } from "preact/hooks";
import type { Queries } from "./api";
import { connection, update } from "./store";

export type Name = keyof Queries;
export type Request<N extends Name> = Queries[N]["request"];
export type Result<N extends Name> = Queries[N]["result"];

/** An answer of the server's that says why there is no result. */
class Refusal extends Error {}

function urlOf<N extends Name>(name: N, request: Request<N>): string {
  const params = new URLSearchParams();
  for (const [key, value] of Object.entries(request)) {
    for (const one of [value].flat()) {
      if (one) params.append(key, String(one));
    }
  }
  return `/api/v1/${name}?${params}`;
}

async function get<T>(url: string, signal?: AbortSignal): Promise<T> {
  const response = await fetch(url, { signal });
  if (response.status === 401) update({ signedOut: true });
  if (response.ok) return response.json();
  const problem: { detail?: string } = await response.json();
  throw new Refusal(problem.detail ?? response.statusText);
}

export function ask<N extends Name>(name: N, request: Request<N>): Promise<Result<N>> {
  return get(urlOf(name, request));
}

const lateAfter = 10000;

export interface Answer<T> {
  /** It stays while the next is on its way, so that nothing flashes. */
  result?: T;
  error?: string;
  /** The next has been on its way for too long. */
  late?: boolean;
  /** The result is of an earlier request. */
  outdated: boolean;
}

/**
 * Keeps the answer to a request up to date. One request is under way at a time, and the latest goes next, so a drag
 * never queues any. A costly one is given up when another is wanted, and is asked again only when `again` changes.
 */
export function useQuery<N extends Name>(name: N, request: Request<N> | null, again?: string): Answer<Result<N>> {
  const url = request ? urlOf(name, request) : "";
  const costly = again !== undefined;
  const present = !costly && !(request && "at" in request && request.at);
  const [answer, setAnswer] = useState<Omit<Answer<Result<N>>, "outdated"> & { url: string; again?: string }>({
    url: "",
  });
  const failed = useRef(""); // the URL that is asked again with each heartbeat, until it has a result
  const follows = present || (!costly && failed.current === url);
  const key = `${url} ${again} ${connection.returns} ${follows && connection.version}`;
  const task = useRef<{ key: string; url: string; again?: string; asked?: string; running?: AbortController }>({
    key,
    url,
  }).current;
  Object.assign(task, { key, url, again });

  useEffect(() => {
    const run = async () => {
      const { key, url, again } = task;
      const running = new AbortController();
      Object.assign(task, { running, asked: key });
      const timer = setTimeout(() => setAnswer((last) => ({ ...last, late: true })), lateAfter);
      try {
        setAnswer({ url, again, result: url ? await get<Result<N>>(url, running.signal) : undefined });
        failed.current = "";
      } catch (error) {
        failed.current = url;
        // With no server the last result stays, under the banner that says so.
        if (error instanceof Refusal) setAnswer({ url, again, error: error.message });
      }
      clearTimeout(timer);
      task.running = undefined;
      if (task.key !== key) run();
    };
    if (task.asked === task.key) return;
    if (!task.running) run();
    else if (costly) task.running.abort();
  }, [key, costly, task]);
  useEffect(() => () => task.running?.abort(), [task]);

  return url ? { ...answer, outdated: answer.url !== url || answer.again !== again } : { outdated: false };
}

/** Has the server work out the moments that are one click away, once the page has rested. It keeps what it finds. */
export function usePrepared(moments: (number | undefined)[]) {
  const wanted = moments.filter(Boolean).join();
  useEffect(() => {
    const left = new AbortController();
    const timer = setTimeout(async () => {
      for (const at of wanted ? wanted.split(",") : []) {
        await get(urlOf("status", { at }), left.signal).catch(() => {}); // the click will say what is wrong
      }
    }, 250);
    return () => {
      clearTimeout(timer);
      left.abort();
    };
  }, [wanted]);
}
