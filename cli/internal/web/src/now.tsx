import type { BriefFault, StatusResult, TimelineResult } from "./api";
import { count, counted, shortTime } from "./format";
import { MapCard, useMap } from "./map";
import { Card, Copyable, Facts, Headline, Hosts, Incidents, type Level, Pending, Sign } from "./parts";
import { type Answer, useQuery } from "./query";
import { connection, href, param } from "./store";

function isRead(status: StatusResult): boolean {
  return status.hosts + status.switches + (status.ethernet?.switches ?? 0) > 0 || !!status.unknown;
}

/** What the bridge finds does not reach the log, and so not this page. */
export function isStalled(status: StatusResult): boolean {
  return !!status.log_trouble && !status.converged;
}

function Verdict({ status }: { status: StatusResult }) {
  const { critical, warning: warnings } = status.faults;
  if (!isRead(status))
    return <Headline level="unknown">The fabric has not been read, so nothing is known of it.</Headline>;
  const unwatched = connection.lost || isStalled(status) || (!status.running && status.source !== "import");
  if (critical + warnings === 0 && unwatched && !param("at"))
    return <Headline level="unknown">Nothing was broken at {shortTime(status.time)}. Nothing later is known.</Headline>;
  if (critical + warnings === 0) return <Headline level="good">Nothing is broken.</Headline>;
  const counts = [critical && counted(critical, "critical fault"), warnings && counted(warnings, "warning")];
  return <Headline level={critical ? "critical" : "warning"}>{counts.filter(Boolean).join(" and ")}</Headline>;
}

function Fault({ fault }: { fault: BriefFault }) {
  const about = [fault.severity, fault.kind, fault.since && `since ${shortTime(fault.since)}`];
  return (
    <li>
      <Sign level={fault.severity as Level} />
      <div>
        <b>{fault.place ? <a href={href({ place: fault.place }, "/map")}>{fault.summary}</a> : fault.summary}</b>
        <p class="note">{about.filter(Boolean).join(" · ")}</p>
        {fault.hosts.count > 0 && (
          <p class="clipped">
            {counted(fault.hosts.count, "host")}: <code>{fault.hosts.list}</code>
          </p>
        )}
        <p>{fault.advice}</p>
        {fault.commands?.map((command) => (
          <Copyable key={command} text={command} />
        ))}
      </div>
    </li>
  );
}

function stateOf(status: StatusResult): string {
  if (status.source === "import") return "none: this was read from files";
  if (!status.running && !param("at")) return "not running";
  if (!status.converged) return `waiting for ${status.waiting}`;
  return status.observing ? "only observing" : "converged";
}

function Manager({ status }: { status: StatusResult }) {
  const { ethernet } = status;
  const size = (of: { hosts: number; switches: number; cables: number }) =>
    `${counted(of.hosts, "host")}, ${counted(of.switches, "switch", "switches")}, ${counted(of.cables, "cable")}`;
  const facts = [
    { name: "State", value: stateOf(status) },
    { name: "Master", value: status.master ? `another, at port ${status.master}` : "" },
    { name: "InfiniBand", value: status.source ? size(status) + (status.source === "sim" ? ", simulated" : "") : "" },
    { name: "Routing", value: status.engine && `${status.engine}, on ${counted(status.lanes, "VL")}` },
    { name: "Ethernet", value: ethernet ? `${size(ethernet)}, ${counted(ethernet.flows, "flow")}` : "" },
    { name: "Last event", value: status.seq ? `${count(status.seq)}, at ${shortTime(status.time)}` : "none yet" },
  ];
  return (
    <Card title="Manager">
      <Facts facts={facts} />
    </Card>
  );
}

export function NowScreen({ status, timeline }: { status: StatusResult; timeline: Answer<TimelineResult> }) {
  const answer = useQuery("faults.brief", { at: param("at") });
  const map = useMap({ place: "" });
  const found = answer.result;
  const incidents = timeline.result?.incidents ?? [];
  const recent = incidents.filter((incident) => incident.id <= status.seq).slice(-6);
  return (
    <>
      <Verdict status={status} />
      <div class="columns faults-first">
        <div class="stack">
          <Card title="Open faults">
            <Pending answer={answer} />
            {found?.faults.length === 0 && <p class="note">{isRead(status) ? "None." : "None can be known yet."}</p>}
            <ul class="rows faults" id="faults" data-seq={found?.seq}>
              {found?.faults.map((fault) => (
                <Fault key={fault.id} fault={fault} />
              ))}
            </ul>
            {!!found?.more && (
              <p class="note">
                <code>fabricctl faults</code> lists {count(found.more)} more.
              </p>
            )}
            {status.faults.accepted > 0 && (
              <p class="note">
                <code>fabricctl faults --accepted</code> lists {counted(status.faults.accepted, "accepted fault")}.
              </p>
            )}
          </Card>
          {found && found.take_out.count + found.suffering.count > 0 && (
            <Card title="Hosts that suffer">
              <Hosts hosts={found.take_out} state="cut off, or on a bad cable" />
              <Hosts hosts={found.suffering} state="slower or at risk" />
            </Card>
          )}
        </div>
        <div class="stack">
          <MapCard map={map} screen="/map" />
          <div class="halves">
            <Card title="Recent incidents">
              <Pending answer={timeline} />
              {timeline.result && recent.length === 0 && <p class="note">None.</p>}
              <Incidents incidents={recent} />
            </Card>
            <Manager status={status} />
          </div>
        </div>
      </div>
    </>
  );
}
