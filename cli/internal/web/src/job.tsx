import { useEffect, useRef, useState } from "preact/hooks";
import type { BriefIncident, EthernetEntry, ProjectorWhen, RoCEJob, Trace } from "./api";
import { count, inOwnZone, sentence, shortTime, time } from "./format";
import { Explorer, useMap } from "./map";
import { Card, Headline, Hosts, Incidents, Pending } from "./parts";
import { useQuery } from "./query";
import { go, href, param } from "./store";

const fields = [
  { name: "hosts", label: "Hosts", example: "gpu[001-064]" },
  { name: "since", label: "From", example: "yesterday 22:00" },
  { name: "until", label: "Until", example: "now" },
  { name: "peers", label: "Peers, such as the storage", example: "optional" },
  { name: "job", label: "Or a RoCE job", example: "its Slurm ID" },
] as const;

function shown(value: string): string {
  return /^\d{4}-.*Z$/.test(value) ? time(value, !/:\d\d(\.0+)?Z$/.test(value)) : value;
}

function JobForm({ onAsk }: { onAsk: () => void }) {
  const submit = (event: Event) => {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const typed = (name: string) => String(form.get(name)).trim();
    const period = { since: inOwnZone(typed("since")), until: inOwnZone(typed("until")) };
    const job = typed("job") !== param("job") || !typed("hosts") ? typed("job") : "";
    const whose = job ? { job, hosts: "", peers: "" } : { job, hosts: typed("hosts"), peers: typed("peers") };
    go(href({ ...whose, ...period, at: "", incident: "", place: "", group: "" }));
    onAsk();
  };
  return (
    <form class="job" onSubmit={submit}>
      {fields.map(({ name, label, example }) => (
        <label key={name + param(name)}>
          {label}
          <input name={name} defaultValue={shown(param(name))} placeholder={example} />
        </label>
      ))}
      <button type="submit" class="primary">
        Check
      </button>
    </form>
  );
}

function Hops({ title, trace, other }: { title: string; trace: Trace; other: Trace }) {
  return (
    <div>
      <h3>{title}</h3>
      <ol class="hops">
        {trace.hops.map((hop) => (
          <li key={hop}>{other.hops.includes(hop) ? hop : <b>{hop}</b>}</li>
        ))}
      </ol>
      {trace.broke && <p class="problem">× {sentence(trace.broke)}</p>}
    </div>
  );
}

function PathAndMap({ incident, incidents }: { incident?: BriefIncident; incidents: BriefIncident[] }) {
  const { from, to, ethernet } = incident ?? {};
  const path = incident && { from, to, ethernet, before: `${Math.max(1, incident.first - 1)}` };
  const map = useMap({ ...path, job: param("job") });
  const { before, after } = map.result ?? {};
  return (
    <div class="columns">
      <div class="stack">
        <Explorer map={map} />
      </div>
      <div class="stack">
        <Card title="One of its paths">
          {incident && before && after ? (
            <div id="paths">
              <Hops title={`Before incident ${incident.id}`} trace={before} other={after} />
              <Hops title={param("at") ? "At this moment" : "Now"} trace={after} other={before} />
            </div>
          ) : (
            <p class="note">No path changed in that incident.</p>
          )}
        </Card>
        <Card title="Incidents that touched it">
          <Incidents incidents={incidents} to="last" />
        </Card>
      </div>
    </div>
  );
}

function inUse({ port, path, in_use: used, connection }: EthernetEntry): string {
  if (!used) return connection ? "not confirmed" : "";
  if (used.port === port && used.path === path) return "as planned";
  const note = used.unknown && (used.unknown === "no-path" ? "(cut off)" : "(not measured)");
  return [`port ${used.port}`, used.path && `by ${used.path}`, note].filter(Boolean).join(" ");
}

function planned({ port, path, uplink, unplanned }: EthernetEntry): string {
  if (unplanned) return `by chance: ${unplanned}`;
  return `port ${port}, ${uplink ? `by ${path ?? `${uplink.switch}:${uplink.link}`}` : "inside one leaf"}`;
}

function Flows({ job }: { job: RoCEJob }) {
  return (
    <Card title={job.ended ? `Its flows before it ended, at ${shortTime(job.ended)}` : "Its flows"}>
      <Hosts hosts={job.hosts} state="in the job" />
      <table id="flows">
        <tr>
          <th>From</th>
          <th>To</th>
          <th>Planned</th>
          <th>In use</th>
        </tr>
        {job.flows.map((flow) => (
          <tr key={JSON.stringify(flow.connection ?? flow.flow)}>
            <td>{flow.from_host ?? flow.from}</td>
            <td>{flow.to_host ?? flow.to}</td>
            <td>{planned(flow)}</td>
            <td>{inUse(flow)}</td>
          </tr>
        ))}
      </table>
      {job.more > 0 && (
        <p class="note">
          <code>fabricctl roce flows</code> lists {count(job.more)} more.
        </p>
      )}
    </Card>
  );
}

function JobMap() {
  return <Explorer map={useMap({ job: param("job") })} />;
}

function fixed(when?: ProjectorWhen): string {
  return when?.time ? new Date(when.time).toISOString() : `${when?.seq ?? ""}`;
}

export function JobScreen() {
  const [asked, setAsked] = useState(0);
  // The URL gets times in the place of ages, so that it means the same tomorrow. That is no new question.
  const period = useRef({ since: "", until: "", asFixed: "" });
  if (period.current.asFixed !== `${asked} ${param("since")} ${param("until")}`) {
    period.current = { since: param("since"), until: param("until"), asFixed: "" };
  }
  const { since, until } = period.current;
  const request = { hosts: param("hosts"), peers: param("peers"), job: param("job"), since, until };
  const named = request.hosts || request.job;
  const answer = useQuery("job", named ? request : null, `${asked}`);
  const job = answer.outdated ? undefined : answer.result;
  useEffect(() => {
    if (!job) return;
    const worst = job.worst && !param("at") && { at: `${job.worst.last}`, incident: `${job.worst.id}` };
    const ended = job.roce?.ended && !param("at") && { at: `${job.roce.seq}` };
    period.current.asFixed = `${asked} ${fixed(job.since)} ${fixed(job.until)}`;
    go(href({ since: fixed(job.since), until: fixed(job.until), ...ended, ...worst }), "replace");
  }, [job, asked]);
  const chosen = job?.incidents.find((incident) => `${incident.id}` === param("incident")) ?? job?.worst;
  return (
    <>
      <Card title="Did the fabric hurt a job?">
        <JobForm onAsk={() => setAsked(asked + 1)} />
        {!named && (
          <p class="note">
            Paste its hosts and times from <code>sacct -X -o nodelist%200,start,end -j JOB</code>. With no times, the
            whole log is searched. A job whose RoCE flows were steered needs only its name.
          </p>
        )}
      </Card>
      {named && <Pending answer={answer.outdated ? { outdated: true } : answer} doing="Following its pairs…" />}
      {job && (
        <div id="verdict">
          <Headline level={job.hurt ? "critical" : job.worst || job.notes ? "info" : "good"}>{job.verdict}</Headline>
          {job.notes?.map((note) => (
            <p class="note" key={note}>
              {sentence(note)}
            </p>
          ))}
        </div>
      )}
      {job?.worst && <PathAndMap incident={chosen} incidents={job.incidents} />}
      {job?.roce && !job.worst && <JobMap />}
      {job?.roce && <Flows job={job.roce} />}
    </>
  );
}
