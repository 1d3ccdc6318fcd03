import { useEffect, useRef, useState } from "preact/hooks";
import type { Match } from "./api";
import { sentence } from "./format";
import { ask, useQuery } from "./query";
import { go, href, param } from "./store";

function hrefOf({ place, job }: Match): string {
  const noOther = { hosts: "", peers: "", since: "", until: "", at: "", incident: "", place: "", group: "" };
  if (job) return href({ job, ...noOther }, "/job");
  return href({ place, group: "" }, location.pathname === "/whatif" ? "/whatif" : "/map");
}

export function Search() {
  const [text, setText] = useState("");
  const form = useRef<HTMLFormElement>(null);
  const request = { text: text.trim(), at: param("at") };
  const { result: matches, error } = useQuery("search", request.text ? request : null, "");

  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const stops = [...(form.current?.querySelectorAll<HTMLElement>("input, a") ?? [])];
      const at = stops.indexOf(event.target as HTMLElement);
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.key === "/" && !(event.target instanceof HTMLInputElement)) stops[0]?.focus();
      else if (at >= 0 && step) stops[at + step]?.focus();
      else if (at >= 0 && event.key === "Escape") setText("");
      else return;
      event.preventDefault();
    };
    const onClick = (event: MouseEvent) => event.target instanceof HTMLInputElement || setText("");
    addEventListener("keydown", onKey);
    addEventListener("click", onClick);
    return () => {
      removeEventListener("keydown", onKey);
      removeEventListener("click", onClick);
    };
  }, []);

  const openFirst = async (event: Event) => {
    event.preventDefault();
    const typed = form.current?.querySelector("input")?.value;
    const [first] = await ask("search", { ...request, text: typed ?? "" }).catch(() => []); // the list says why
    if (first) {
      setText("");
      go(hrefOf(first));
    }
  };
  return (
    <search>
      <form ref={form} onSubmit={openFirst}>
        <input
          type="search"
          id="search"
          aria-label="Search"
          placeholder="Host, switch, job, GUID or LID"
          autocomplete="off"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        {(matches || error) && (
          <ul class="matches">
            {!matches?.length && <li class="note">{sentence(error ?? "nothing has that name, GUID, LID or label")}</li>}
            {matches?.map((match) => (
              <li key={match.place + match.name}>
                <a href={hrefOf(match)}>
                  <b>{match.name}</b> <span class="note">{match.what}</span>
                </a>
              </li>
            ))}
          </ul>
        )}
      </form>
    </search>
  );
}
