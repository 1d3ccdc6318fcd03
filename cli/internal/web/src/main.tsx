import { type ComponentChildren, render } from "preact";
import { useEffect, useReducer } from "preact/hooks";
import type { StatusResult } from "./api";
import { count, counted, sentence, shortTime, time } from "./format";
import { JobScreen } from "./job";
import { MapScreen } from "./map";
import { isStalled, NowScreen } from "./now";
import { CopyButton, type Level, Pending, Sign } from "./parts";
import { type Answer, useQuery } from "./query";
import { Search } from "./search";
import { SignIn } from "./signin";
import { connection, follow, href, onChange, param, type Screen } from "./store";
import { Timeline, usePeriod } from "./timeline";
import { WhatIfScreen } from "./whatif";

const screens: Record<Screen, string> = { "/": "Now", "/map": "Map", "/job": "Job", "/whatif": "What if" };

function Banner({ level, children }: { level: Level; children: ComponentChildren }) {
  return (
    <p class={`banner ${level}`}>
      <Sign level={level} />
      <span>{children}</span>
    </p>
  );
}

/** Says why the page may not show the fabric as it is. */
function Doubts({ answer }: { answer: Answer<StatusResult> }) {
  const status = answer.result;
  const unknown = status?.unknown;
  return (
    <div role="alert" id="doubts">
      {connection.lost > 0 && (
        <Banner level="critical">
          The server has not answered since {shortTime(connection.lost)}. What you see may be out of date. The page
          keeps trying.
        </Banner>
      )}
      {answer.late && !connection.lost && (
        <Banner level="warning">The server is slow to answer. What you see may be out of date.</Banner>
      )}
      {answer.error && <Banner level="critical">{sentence(answer.error)}</Banner>}
      {status?.log_trouble && <Banner level="critical">{sentence(status.log_trouble)}</Banner>}
      {status?.cut_off && <Banner level="critical">The manager's own port is down, so the fabric is unknown.</Banner>}
      {unknown && (
        <Banner level="unknown">
          {counted(unknown.hosts, "host")} and {counted(unknown.switches, "switch", "switches")} have been out of the
          manager's sight since {shortTime(unknown.since)}. They are shown as they last were.
        </Banner>
      )}
      {status && !status.running && status.seq > 0 && status.source !== "import" && !param("at") && (
        <Banner level="warning">No manager is running. This is the fabric as it was at {time(status.time)}.</Banner>
      )}
    </div>
  );
}

function stateOf({ result: status, error, late }: Answer<StatusResult>): string {
  if (connection.lost) return "Not connected";
  if (!status) return error ? "Unknown" : "Connecting";
  if (!status.running) return "Recorded";
  return late || isStalled(status) ? "Out of date" : "Live";
}

function Moment({ answer }: { answer: Answer<StatusResult> }) {
  const status = answer.result;
  if (param("at")) {
    return (
      <a class="button moment past" id="moment" href={href({ at: "", incident: "" })}>
        {status ? `The past: event ${count(status.seq)}` : "The past"} · Back to{" "}
        {status?.running === false ? "the end" : "now"}
      </a>
    );
  }
  const state = stateOf(answer);
  return (
    <span class={`moment ${state === "Live" ? "live" : ""}`} id="moment">
      {state}
    </span>
  );
}

function Console() {
  const answer = useQuery("status", { at: param("at") });
  const status = answer.result;
  const period = usePeriod(status);
  const screen = location.pathname as Screen;
  const alarms = param("at") || !status ? 0 : status.faults.critical + status.faults.warning;
  const title = `${connection.lost ? "(lost) " : alarms ? `(${alarms}) ` : ""}${screens[screen]} · fabricctl`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  const link = () => location.origin + href({ at: param("at") || `${status?.seq || ""}` });
  return (
    <>
      <header>
        <div class="bar">
          <h1>
            <img src="/static/icon.svg" alt="" /> fabricctl
            {status && status.fabric !== "default" && <span class="note"> {status.fabric}</span>}
          </h1>
          <nav aria-label="Screens">
            {Object.entries(screens).map(([path, name]) => (
              <a key={path} href={href({}, path as Screen)} aria-current={path === screen && "page"}>
                {name}
              </a>
            ))}
          </nav>
          <Search />
          <Moment answer={answer} />
          <CopyButton text={link} label="Copy link" />
        </div>
        <Doubts answer={answer} />
      </header>
      <main class="stack" data-seq={status?.seq}>
        {screen === "/" && !answer.error && <Pending answer={answer} />}
        {screen === "/" && status && <NowScreen status={status} timeline={period.answer} />}
        {screen === "/map" && <MapScreen />}
        {screen === "/job" && <JobScreen />}
        {screen === "/whatif" && <WhatIfScreen status={status} />}
      </main>
      <footer>{status && <Timeline period={period} status={status} />}</footer>
    </>
  );
}

function Page() {
  const [, redraw] = useReducer((version: number) => version + 1, 0);
  onChange(() => redraw(0));
  return connection.signedOut ? <SignIn /> : <Console />;
}

render(<Page />, document.body);
follow();
