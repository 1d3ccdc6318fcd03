import { useEffect, useState } from "preact/hooks";
import type { StatusResult, WhatIfResult } from "./api";
import { count, counted, sentence, shortTime } from "./format";
import { Explorer, useMap } from "./map";
import { failing, hrefToggling } from "./panel";
import { Card, Copyable, Headline, Hosts, Pending } from "./parts";
import { useQuery } from "./query";
import { param } from "./store";

/** Follows a value once it has stopped changing. */
function useSettled(value: string): string {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 400);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

function Verdict({ result }: { result: WhatIfResult }) {
  const { hosts_cut_off: hosts, pairs_lost: lost, pairs_unknown: unknown } = result;
  const briefly = result.pairs_affected + result.pairs_interrupted;
  if (hosts.count) return <Headline level="critical">{counted(hosts.count, "host")} would be cut off.</Headline>;
  if (lost) return <Headline level="critical">{counted(lost, "pair")} of hosts would be left with no path.</Headline>;
  if (unknown) return <Headline level="unknown">The manager would lose sight of a part of the fabric.</Headline>;
  if (!briefly) return <Headline level="good">No host would notice.</Headline>;
  return (
    <Headline level="warning">
      No host would stay cut off. {counted(briefly, "pair")} would wait for the repair.
    </Headline>
  );
}

function Harm({ result }: { result: WhatIfResult }) {
  const before = result.max_load_before ? `${count(result.max_load_before)} → ` : ""; // a dump may have no LFTs
  const figures = [
    [count(result.pairs_affected + result.pairs_interrupted), "pairs cut off at first"],
    [count(result.pairs_lost), "left with no path"],
    [count(result.pairs_moved), "moved"],
    [`${before}${count(result.max_load_after)}`, "pairs on the busiest link"],
  ];
  return (
    <Card title="Who would be hurt">
      <Hosts hosts={result.hosts_cut_off} state="cut off" />
      <div class="figures">
        {figures.map(([figure, meaning]) => (
          <div key={meaning}>
            <b>{figure}</b>
            {meaning}
          </div>
        ))}
      </div>
      {result.notes?.map((note) => (
        <p key={note}>{sentence(note)}</p>
      ))}
      <p class="note">
        Pairs are ordered pairs of host ports, as of event {count(result.seq)}, at {shortTime(result.time)}.
      </p>
    </Card>
  );
}

export function WhatIfScreen({ status }: { status?: StatusResult }) {
  const places = failing();
  const picked = param("fail");
  useEffect(() => {
    if (picked) scrollTo(0, 0); // to the verdict
  }, [picked]);
  const map = useMap({ failing: places });
  const at = useSettled(param("at"));
  // It is worked out again when cables or routes have changed, and not for every event.
  const fabric = useSettled(param("at") ? "past" : status ? `${status.cables} ${status.change}` : "");
  const answer = useQuery("whatif", places.length && fabric ? { places, at } : null, fabric);
  const outdated = answer.outdated || at !== param("at");
  const result = outdated ? undefined : answer.result;
  return (
    <>
      <div id="verdict" class="reserved">
        {places.length === 0 && (
          <Headline level="info">Pick a switch on the map, or search for one. Nothing is changed.</Headline>
        )}
        {places.length > 0 && <Pending answer={outdated ? { outdated } : answer} doing="Working out the repair…" />}
        {result && <Verdict result={result} />}
      </div>
      <div class="columns">
        <div class="stack">
          <Explorer map={map} />
        </div>
        <div class="stack">
          <Card title="Failing together">
            {places.length === 0 && <p class="note">Nothing yet. Open a switch, and pick it or one of its cables.</p>}
            <ul class="rows picks">
              {places.map((place, i) => (
                <li key={place}>
                  <b>{map.result?.failing?.[i] ?? place}</b>
                  <a href={hrefToggling(place)}>Remove</a>
                </li>
              ))}
            </ul>
            {places.length > 0 && places.every((place) => /^0x[\da-f]+(:\d+)?$/.test(place)) && (
              <Copyable text={`fabricctl whatif ${places.join(" ")}${at && result ? ` --at ${result.seq}` : ""}`} />
            )}
          </Card>
          {result && <Harm result={result} />}
        </div>
      </div>
    </>
  );
}
