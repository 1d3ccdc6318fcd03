import { useEffect, useRef, useState } from "preact/hooks";
import type { BriefIncident, StatusResult, TimelineResult } from "./api";
import { counted, inOwnZone, sentence, shortTime, time } from "./format";
import { levelOf, Pending } from "./parts";
import { type Answer, ask, usePrepared, useQuery } from "./query";
import { go, href, param } from "./store";

const hour = 3600_000;
const spans: Record<string, number> = { "1h": hour, "6h": 6 * hour, "24h": 24 * hour, "7d": 168 * hour };
const positions = 1000;
const nearEnough = 5; // positions

/** The period that the slider covers, and its incidents. */
export interface Period {
  answer: Answer<TimelineResult>;
  start: number;
  end: number;
  reachesNow: boolean;
}

/** Covers the latest incidents or the chosen span, and moves when the moment leaves it. */
export function usePeriod(status?: StatusResult): Period {
  const [centre, setCentre] = useState(0);
  const span = spans[param("span")] ?? (centre ? 24 * hour : 0);
  const around = { since: new Date(centre - span / 2).toISOString(), until: new Date(centre + span / 2).toISOString() };
  const [logEnd, setLogEnd] = useState(0); // of a log that has stopped growing
  const since = logEnd ? new Date(logEnd - span).toISOString() : `${span / 1000}s`;
  const answer = useQuery("timeline", centre ? around : span ? { since } : {});
  const found = answer.result;
  const first = Date.parse(found?.first.time ?? "");
  const last = Date.parse(found?.last.time ?? "");
  const present = status?.running ? Math.max(Date.now(), last) : last;
  const end = centre ? Math.min(present, centre + span / 2) : present;
  const oldest = found?.more && !span ? Date.parse(found.incidents[0]?.began ?? "") : first;
  const start = Math.max(oldest, span ? (centre || end - span / 2) - span / 2 : first);

  const stoppedAt = status && !status.running && found?.last.seq ? last : 0;
  useEffect(() => setLogEnd(stoppedAt), [stoppedAt]);
  const moment = momentOf(status);
  const outside = !answer.outdated && ((moment < start && start > first) || (moment > end && end < present));
  useEffect(() => {
    if (!moment || outside) setCentre(moment);
  }, [moment, outside]);
  return { answer, start, end, reachesNow: end === present };
}

/** The time that the page shows, or 0 for the present. */
function momentOf(status?: StatusResult): number {
  const at = param("at");
  if (!at) return 0;
  return (/^\d{4}-/.test(at) && Date.parse(at)) || (status?.seq ? Date.parse(status.time) : 0);
}

function open(incident: BriefIncident, how?: "replace") {
  go(href({ at: `${incident.id}`, incident: `${incident.id}` }), how);
}

function Steps({ id, seq, incidents }: { id: number; seq: number; incidents: BriefIncident[] }) {
  const { result } = useQuery("steps", { id });
  const neighbours = [incidents.findLast((one) => one.id < id)?.id, incidents.find((one) => one.id > id)?.id];
  usePrepared([result?.steps.find((step) => step.seq > seq)?.seq, ...neighbours]);
  const current = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    const item = current.current?.parentElement;
    item?.parentElement?.scrollTo({ left: item.offsetLeft - item.parentElement.clientWidth / 2 });
  });
  if (!result) return null;
  const before = { seq: result.first - 1, stage: "before", text: "just before the incident", pairs_cut_off: 0 };
  const steps = [before, ...result.steps].filter((step) => step.seq > 0);
  const shown = steps.findLast((step) => step.seq <= seq);
  return (
    <section class="steps" aria-label="The incident's steps">
      <p class="clipped">
        <b>Incident {result.id}:</b> {result.summary}
      </p>
      <ol>
        {steps.map((step) => (
          <li key={step.seq}>
            <a
              class="button"
              href={href({ at: `${step.seq}` })}
              title={step.text}
              aria-current={step === shown}
              ref={step === shown ? current : undefined}
            >
              {/^wave \d+/.exec(step.text)?.[0] ?? step.stage.replace("decided", "plan")}
            </a>
          </li>
        ))}
      </ol>
      <p class="clipped" id="step">
        {shown?.text}
        {!!shown?.pairs_cut_off && <b class="problem"> · {counted(shown.pairs_cut_off, "pair")} cut off</b>}
      </p>
    </section>
  );
}

function Slider({ period, status }: { period: Period; status: StatusResult }) {
  const { start, end } = period;
  const incidents = period.answer.result?.incidents ?? [];
  const positionOf = (t: number) =>
    Math.max(0, Math.min(positions, (positions * (t - start)) / Math.max(1, end - start)));
  const [held, setHeld] = useState<number>(); // by the pointer
  const moment = momentOf(status);
  const move = (position: number) => {
    // An incident is over in milliseconds, so the pointer could never hit one.
    const distance = (incident: BriefIncident) => Math.abs(positionOf(Date.parse(incident.began)) - position);
    const near = incidents.filter((one) => distance(one) <= nearEnough).sort((a, b) => distance(a) - distance(b))[0];
    const at = new Date(Math.ceil(start + ((end - start) * position) / positions) + 1).toISOString();
    if (held !== undefined) setHeld(position);
    if (position === positions && period.reachesNow) go(href({ at: "", incident: "" }), "replace");
    else if (near && held !== undefined) open(near, "replace");
    else go(href({ at, incident: "" }), "replace");
  };
  const position = held ?? (moment ? Math.round(positionOf(moment)) : positions);
  return (
    <div class="track">
      <div class="ticks" aria-hidden="true">
        {incidents.map((incident) => (
          <i
            key={incident.id}
            class={levelOf(incident)}
            style={{ left: `${positionOf(Date.parse(incident.began)) / 10}%` }}
          />
        ))}
      </div>
      <input
        type="range"
        id="slider"
        max={positions}
        value={position}
        aria-label="Time"
        aria-valuetext={moment ? time(moment) : "now"}
        onPointerDown={() => setHeld(position)}
        onPointerUp={() => setHeld(undefined)}
        onPointerCancel={() => setHeld(undefined)}
        onInput={(event) => move(event.currentTarget.valueAsNumber)}
      />
      <div class="ends note">
        <span>{shortTime(start)}</span>
        {period.answer.result?.more && <span>the latest {incidents.length} incidents</span>}
        <span>{period.reachesNow && status.running ? "now" : shortTime(end)}</span>
      </div>
    </div>
  );
}

function MomentForm({ status }: { status: StatusResult }) {
  const moment = momentOf(status);
  const submit = async (event: Event) => {
    event.preventDefault();
    const input = (event.target as HTMLFormElement).elements.namedItem("at") as HTMLInputElement;
    try {
      // The URL gets the event, since 03:12 or 2h would be another moment tomorrow.
      const found = input.value.trim() && (await ask("moment", { at: inOwnZone(input.value) }));
      if (found && !found.seq) throw new Error("the log begins later than that");
      go(href({ at: found ? `${found.seq}` : "", incident: "" }));
    } catch (error) {
      input.setCustomValidity(sentence((error as Error).message));
      input.reportValidity();
    }
  };
  return (
    <form onSubmit={submit}>
      <input
        key={moment}
        name="at"
        aria-label="Go to a time or an event"
        placeholder="Go to a time: 03:12"
        defaultValue={moment ? time(moment, true) : ""}
        onInput={(event) => event.currentTarget.setCustomValidity("")}
      />
    </form>
  );
}

export function Timeline({ period, status }: { period: Period; status: StatusResult }) {
  const found = period.answer.result;
  if (!found?.last.seq) {
    return found ? (
      <p class="note">The log is empty, so there is no past to show.</p>
    ) : (
      <Pending answer={period.answer} />
    );
  }
  const incident = Number(param("incident"));
  const here = incident || (param("at") ? status.seq : found.last.seq) + 1;
  const next = found.incidents.find((one) => one.id > (incident || status.seq));
  const earlier = async () => {
    const listed = found.incidents.findLast((one) => one.id < here);
    const further = listed
      ? [listed]
      : (await ask("timeline", { until: `${Math.max(1, here - 1)}`, last: 2 })).incidents;
    const previous = further.findLast((one) => one.id < here);
    if (previous) open(previous);
  };
  const later = () => {
    if (next) open(next);
    else go(href({ at: period.reachesNow ? "" : new Date(period.end + 1).toISOString(), incident: "" }));
  };
  return (
    <>
      {incident > 0 && <Steps id={incident} seq={status.seq} incidents={found.incidents} />}
      <div class="controls">
        <button type="button" id="earlier" title="The incident before" onClick={earlier}>
          ‹ Earlier
        </button>
        <button type="button" id="later" title="The next incident" onClick={later} disabled={!param("at")}>
          Later ›
        </button>
        <Slider period={period} status={status} />
        <MomentForm status={status} />
        <select
          aria-label="Period"
          value={param("span")}
          onChange={(event) => go(href({ span: event.currentTarget.value }))}
        >
          <option value="">Recent</option>
          {Object.keys(spans).map((span) => (
            <option key={span}>{span}</option>
          ))}
        </select>
      </div>
    </>
  );
}
