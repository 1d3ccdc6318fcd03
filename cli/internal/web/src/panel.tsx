import { useEffect, useRef } from "preact/hooks";
import type { PanelPort, PanelResult } from "./api";
import { Card, Facts, Incidents, Pending } from "./parts";
import { useQuery } from "./query";
import { href, param } from "./store";

const markSigns: Record<string, string> = {
  failed: "×",
  warning: "!",
  unknown: "?",
  drained: "‖",
  picked: "−",
  absent: "×",
};

export function MarkSign({ mark }: { mark?: string }) {
  if (!mark || !markSigns[mark]) return null;
  return (
    <span class={`badge corner ${mark}`} role="img" aria-label={mark}>
      {markSigns[mark]}
    </span>
  );
}

export function failing(): string[] {
  return param("fail").split(",").filter(Boolean);
}

export function hrefToggling(place: string): string {
  const others = failing().filter((other) => other !== place);
  return href({ fail: (failing().includes(place) ? others : [...others, place]).join(",") }, "/whatif");
}

function WhatIfLink({ place, what }: { place: string; what: string }) {
  const picked = failing().includes(place);
  return (
    <a class="button" href={picked && location.pathname !== "/whatif" ? href({}, "/whatif") : hrefToggling(place)}>
      {picked && location.pathname === "/whatif" ? `Keep this ${what}` : `What if this ${what} failed?`}
    </a>
  );
}

function portName(port: PanelPort): string {
  return port.label ? `${port.number} (${port.label})` : port.number;
}

function stateOf(port: PanelPort): string {
  return port.disabled ? "disabled" : port.mark === "drained" ? `${port.state}, drained or quarantined` : port.state;
}

function Port({ port, chosen }: { port: PanelPort; chosen: boolean }) {
  const shown = port.label?.replace(/^1\//, "") ?? port.number;
  const leadsTo = port.to_host ? "host" : port.peer ? "switch" : "nothing";
  const title = `Port ${portName(port)}, ${stateOf(port)}${port.peer_name ? `, to ${port.peer_name}` : ""}`;
  return (
    <li>
      <a
        class={`port to-${leadsTo} ${port.mark ?? ""}`}
        href={href({ place: port.place })}
        title={title}
        aria-label={`${shown}: ${title}`}
        aria-current={chosen}
      >
        {shown}
        <MarkSign mark={port.mark} />
      </a>
    </li>
  );
}

function History({ place }: { place: string }) {
  const history = useQuery("timeline", { place, last: 8, at: param("at") });
  return (
    <div>
      <h3>History</h3>
      <Pending answer={history} />
      {history.result?.incidents.length === 0 && <p class="note">Nothing had happened here.</p>}
      {history.result && <Incidents incidents={history.result.incidents} />}
    </div>
  );
}

function PortCard({ node, port }: { node: PanelResult; port: PanelPort }) {
  const tools = port.peer && !node.ethernet && port.state !== "down" && <WhatIfLink place={port.place} what="cable" />;
  const facts = [
    { name: "State", value: stateOf(port) },
    { name: "Rate", value: port.rate ?? "" },
    { name: "Flows that leave", value: port.flows ? `${port.flows}` : "" },
    { name: "Place", value: port.place },
  ];
  return (
    <Card title={`Port ${portName(port)} of ${node.name}`} tools={tools}>
      {port.peer && (
        <p>
          {port.state === "down" ? "Was cabled to " : "Cabled to "}
          <a href={href({ place: port.peer })}>{port.peer_name}</a>
        </p>
      )}
      <Facts facts={facts} />
      <div class="halves">
        <div class="counters">
          <h3>Counters</h3>
          <Facts facts={node.counters ?? []} />
          {node.no_counters && <p class="note">{node.no_counters}</p>}
        </div>
        <History place={node.ethernet && port.peer && !port.to_host ? port.peer : port.place} />
      </div>
    </Card>
  );
}

/** A switch's or an adapter's ports as on its front, with the odd ones above the even ones. */
export function Panel({ place }: { place: string }) {
  const answer = useQuery("panel", { place, at: param("at") });
  const node = answer.result;
  const port = node?.ports.find((one) => one.place === place);
  const top = useRef<HTMLDivElement>(null);
  const opened = answer.outdated ? "" : place;
  const shown = useRef("");
  useEffect(() => {
    if (opened && opened !== shown.current) top.current?.scrollIntoView({ block: "nearest" });
    shown.current = opened || shown.current;
  }, [opened]);
  if (!node) {
    return (
      <Card title={place}>
        <Pending answer={answer} />
      </Card>
    );
  }
  const what = node.ports.length > 2 ? "switch" : "adapter";
  return (
    <div class="stack" id="panel" ref={top}>
      <Card title={node.name} tools={!node.ethernet && <WhatIfLink place={node.place} what={what} />}>
        <Facts facts={[{ name: "State", value: node.mark ?? "" }, ...node.facts]} />
        <div class="scrolls">
          <ul class="ports">
            {node.ports.map((one) => (
              <Port key={one.place} port={one} chosen={one === port} />
            ))}
          </ul>
        </div>
        <p class="key">
          <span>
            <i class="port to-host" /> to a host
          </span>
          <span>
            <i class="port to-switch" /> to a switch
          </span>
          <span>
            <i class="port to-nothing" /> no cable
          </span>
        </p>
        {!port && <History place={node.place} />}
      </Card>
      {port && <PortCard node={node} port={port} />}
    </div>
  );
}
