import type { Drawing, DrawingMember, DrawingShape, MapResult } from "./api";
import { counted, sentence } from "./format";
import { MarkSign, Panel } from "./panel";
import { Card, Pending } from "./parts";
import { type Answer, type Request, useQuery } from "./query";
import { go, href, param, type Screen } from "./store";

export function useMap(more: Request<"map"> = {}): Answer<MapResult> {
  const place = param("place") || param("group");
  return useQuery("map", { at: param("at"), place, load: !!param("load"), ethernet: !!param("ethernet"), ...more });
}

function Shape({ shape, screen }: { shape: DrawingShape; screen?: Screen }) {
  if (!shape.path) {
    const place = `translate(${shape.x ?? 0} ${shape.y ?? 0})${shape.upright ? " rotate(-90)" : ""}`;
    return (
      <text class={shape.class} transform={place}>
        {shape.text}
      </text>
    );
  }
  const path = <path class={shape.class} d={shape.path} />;
  if (!shape.title) return path;
  return (
    <a href={href({ place: shape.switch ?? "", group: shape.group ?? "" }, screen)} aria-label={shape.title}>
      <title>{shape.title}</title>
      {path}
    </a>
  );
}

const strokes = {
  "cable failed": "down",
  "cable warning": "has a fault",
  "cable drained": "drained or quarantined",
  "cable absent": "down on purpose, accepted, or gone with its switch",
  "cable picked": "picked to fail",
  "path before": "path before",
  "path after": "path at this moment",
  "load load0": "under 25%",
  "load load1": "25 to 50%",
  "load load2": "50 to 75%",
  "load load3": "over 75%",
  "load used": "carries flows of the job",
  "load blocked": "waiting for credits",
};

/** Explains only what is drawn. */
function Key({ drawing }: { drawing: Drawing }) {
  const drawn = new Set(drawing.shapes.map((shape) => shape.class));
  return (
    <p class="key">
      {drawn.has("cells") && <span>Each small square is a switch. Pick a group to open it.</span>}
      {drawn.has("switch unknown") && <span>A dashed switch is out of the manager's sight.</span>}
      {Object.entries(strokes).map(
        ([kind, meaning]) =>
          drawn.has(kind) && (
            <span key={kind}>
              <svg class="drawing" viewBox="0 0 30 14" aria-hidden="true">
                <path class={kind} d="M4 7H26" />
              </svg>
              {meaning}
            </span>
          ),
      )}
    </p>
  );
}

function Layer({ name, label }: { name: "load" | "ethernet"; label: string }) {
  const toggle = () =>
    go(href({ [name]: param(name) ? "" : "1", ...(name === "ethernet" && { place: "", group: "" }) }));
  return (
    <label class="toggle">
      <input type="checkbox" name={name} checked={!!param(name)} onChange={toggle} /> {label}
    </label>
  );
}

/** The drawing. A click on it leads to `screen`, or stays on this one. */
export function MapCard({ map, screen }: { map: Answer<MapResult>; screen?: Screen }) {
  const result = map.result;
  const layers = (
    <>
      {result?.both && <Layer name="ethernet" label="Ethernet" />}
      {!result?.ethernet && <Layer name="load" label="Load and congestion" />}
    </>
  );
  return (
    <Card title={result?.ethernet ? "Ethernet fabric" : "Fabric"} tools={result && layers}>
      <Pending answer={map} />
      {result && (
        <>
          <div class="scrolls" id="map" data-seq={result.seq}>
            <svg
              class="drawing"
              viewBox={`0 0 ${result.drawing.width} ${result.drawing.height}`}
              aria-label="The switches and their cables"
            >
              {result.drawing.shapes.map((shape, i) => (
                <Shape key={shape.switch ?? shape.group ?? i} shape={shape} screen={screen} />
              ))}
            </svg>
          </div>
          <Key drawing={result.drawing} />
          {param("load") && result.no_load && <p class="note">No load is drawn. {sentence(result.no_load)}</p>}
        </>
      )}
    </Card>
  );
}

function Group({ members }: { members: DrawingMember[] }) {
  return (
    <Card title={`Group of ${counted(members.length, "switch", "switches")}`}>
      <ul class="tiles">
        {members.map((member) => (
          <li key={member.id}>
            <a
              class={`tile ${member.mark ?? ""}`}
              href={href({ place: member.id, group: "" })}
              aria-current={param("place").split(":")[0] === member.id}
            >
              <b>{member.name}</b>
              {member.hosts > 0 && <span class="note">{counted(member.hosts, "host")}</span>}
              <MarkSign mark={member.mark} />
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

/** The drawing, and under it whatever is opened: a group, a switch and a port. */
export function Explorer({ map }: { map: Answer<MapResult> }) {
  return (
    <>
      <MapCard map={map} />
      {map.result?.group && <Group members={map.result.group} />}
      {param("place") && <Panel place={param("place")} />}
    </>
  );
}

export function MapScreen() {
  const map = useMap();
  return (
    <>
      <Explorer map={map} />
      {map.result && !param("place") && <p class="empty">Pick a switch, or search, to see its ports.</p>}
    </>
  );
}
