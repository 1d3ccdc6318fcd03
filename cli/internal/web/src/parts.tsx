import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { BriefIncident, Fact, HostSet } from "./api";
import { count, counted, sentence, shortTime } from "./format";
import type { Answer } from "./query";
import { connection, href, param } from "./store";

export function Card(props: { title: string; tools?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card">
      <div class="card-head">
        <h2>{props.title}</h2>
        {props.tools}
      </div>
      {props.children}
    </section>
  );
}

/** Says why there is nothing to show, so that no part of a page is ever just empty. */
export function Pending<T>({ answer, doing = "Loading…" }: { answer: Answer<T>; doing?: string }) {
  if (answer.error) return <p class="empty problem">{sentence(answer.error)}</p>;
  return answer.result ? null : <p class="empty">{connection.lost ? "This needs the server." : doing}</p>;
}

export type Level = "critical" | "warning" | "info" | "good" | "unknown";

const signs: Record<Level, string> = { critical: "×", warning: "!", info: "i", good: "✓", unknown: "?" };

export function Sign({ level }: { level: Level }) {
  return (
    <span class={`badge ${level}`} role="img" aria-label={level}>
      {signs[level]}
    </span>
  );
}

export function Headline(props: { level: Level; children: ComponentChildren }) {
  return (
    <p class="headline" role="status">
      <Sign level={props.level} />
      <span>{props.children}</span>
    </p>
  );
}

export function CopyButton({ text, label, what }: { text: () => string; label?: string; what?: string }) {
  const [done, setDone] = useState("");
  const copy = async () => {
    const copied = navigator.clipboard.writeText(text());
    setDone(await copied.then(() => "Copied").catch(() => "Not allowed"));
    setTimeout(() => setDone(""), 1500);
  };
  return (
    <button type="button" onClick={copy} aria-label={what && `Copy ${what}`}>
      {done || label || "Copy"}
    </button>
  );
}

export function Copyable({ text }: { text: string }) {
  const most = 300;
  const shown = text.length > most ? `${text.slice(0, most)}…` : text;
  return (
    <div class="copyable">
      <code>{shown}</code>
      <CopyButton text={() => text} what={shown} />
    </div>
  );
}

export function Hosts({ hosts, state }: { hosts: HostSet; state: string }) {
  if (!hosts.count) return null;
  return (
    <>
      <p class="note">
        {counted(hosts.count, "host")} {state}
      </p>
      <Copyable text={hosts.list} />
    </>
  );
}

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts
        .filter((fact) => fact.value)
        .map((fact) => (
          <div key={fact.name + fact.value}>
            <dt>{fact.name}</dt>
            <dd>{fact.value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function levelOf(incident: BriefIncident): Level {
  return incident.failure ? "critical" : incident.warning ? "warning" : "info";
}

function harmOf(incident: BriefIncident): string {
  const cutOff = incident.pairs_cut_off && `${counted(incident.pairs_cut_off, "pair")} cut off`;
  const moved = incident.pairs_moved && `${count(incident.pairs_moved)} moved`;
  return [shortTime(incident.began), cutOff, incident.lasted, moved].filter(Boolean).join(" · ");
}

/** Lists incidents, the latest first. Each leads to the moment that `to` picks. */
export function Incidents({ incidents, to = "id" }: { incidents: BriefIncident[]; to?: "id" | "last" }) {
  return (
    <ul class="rows incidents">
      {incidents.toReversed().map((incident) => (
        <li key={incident.id}>
          <Sign level={levelOf(incident)} />
          <div>
            <a
              href={href({ at: `${incident[to]}`, incident: `${incident.id}` })}
              aria-current={param("incident") === `${incident.id}`}
            >
              {incident.summary || `Incident ${incident.id}`}
            </a>
            <p class="note">{harmOf(incident)}</p>
          </div>
        </li>
      ))}
    </ul>
  );
}
