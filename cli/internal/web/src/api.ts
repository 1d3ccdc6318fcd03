// Generated from the OpenAPI document. DO NOT EDIT.

export interface Queries {
  "faults.brief": { request: { at?: string; }; result: BriefFaultsResult };
  "job": { request: { at?: string; hosts?: string; peers?: string; since?: string; until?: string; job?: string; }; result: JobResult };
  "map": { request: { at?: string; ethernet?: boolean; place?: string; load?: boolean; failing?: string[]; job?: string; from?: string; to?: string; before?: string; }; result: MapResult };
  "moment": { request: { at?: string; }; result: AsOf };
  "panel": { request: { at?: string; place: string; }; result: PanelResult };
  "search": { request: { at?: string; text: string; }; result: Match[] };
  "status": { request: { at?: string; }; result: StatusResult };
  "steps": { request: { at?: string; id: number; }; result: StepsResult };
  "timeline": { request: { at?: string; since?: string; until?: string; place?: string; last?: number; }; result: TimelineResult };
  "whatif": { request: { places: string[]; at?: string; hosts?: string; peers?: string; }; result: WhatIfResult };
}

export interface AsOf {
  seq: number;
  time: string;
}

export interface BriefFault {
  advice: string;
  commands?: string[];
  hosts: HostSet;
  id: string;
  kind: string;
  place?: string;
  severity: string;
  since: string | null;
  summary: string;
}

export interface BriefFaultsResult {
  faults: BriefFault[];
  more: number;
  seq: number;
  suffering: HostSet;
  take_out: HostSet;
  time: string;
}

export interface BriefIncident {
  began: string;
  ethernet?: boolean;
  failure: boolean;
  first: number;
  from?: string;
  id: number;
  last: number;
  lasted?: string;
  pairs_cut_off: number;
  pairs_moved: number;
  summary: string;
  to?: string;
  warning: boolean;
}

export interface Drawing {
  height: number;
  shapes: DrawingShape[];
  width: number;
}

export interface DrawingMember {
  hosts: number;
  id: string;
  mark?: string;
  name: string;
}

export interface DrawingShape {
  class: string;
  group?: string;
  path?: string;
  switch?: string;
  text?: string;
  title?: string;
  upright?: boolean;
  x?: number;
  y?: number;
}

export interface EthernetEntry {
  connection?: EventsConnectionKey;
  flow: number;
  flow_label: number;
  from?: string;
  from_host?: string;
  in_use?: EventsCourse;
  job: string;
  path?: string;
  port: number;
  to?: string;
  to_host?: string;
  unplanned?: string;
  uplink?: EventsLinkEnd;
  user?: string;
}

export interface EthernetStatus {
  blind?: string[];
  busiest_link: number;
  cables: number;
  connections?: number;
  converged: boolean;
  down?: string[];
  flows: number;
  hosts: number;
  jobs: number;
  moved: number;
  off_plan?: number;
  switches: number;
  undelivered: number;
  unplanned?: Record<string, number>;
  waiting?: string;
}

export interface EventsConnectionKey {
  host: string;
  id: number;
}

export interface EventsCourse {
  path?: string;
  port: number;
  unknown?: string;
}

export interface EventsFinding {
  loop?: EventsPortID[];
  unreachable: number;
}

export interface EventsLinkEnd {
  link: string;
  switch: string;
}

export interface EventsPortID {
  node: string;
  port: number;
}

export interface Fact {
  name: string;
  value: string;
}

export interface FaultsSummary {
  accepted: number;
  critical: number;
  info: number;
  warning: number;
  worst?: string[];
}

export interface HistoryNamedPort {
  label?: string;
  name: string;
  node: string;
  port: number;
}

export interface HistoryPair {
  from: HistoryNamedPort;
  to: HistoryNamedPort;
}

export interface HistoryStep {
  pairs_cut_off?: number;
  seq: number;
  stage: string;
  text: string;
  time: string;
}

export interface HostSet {
  count: number;
  list: string;
}

export interface JobResult {
  hurt: boolean;
  incidents: BriefIncident[];
  notes?: string[];
  roce?: RoCEJob;
  since?: ProjectorWhen;
  until?: ProjectorWhen;
  verdict: string;
  worst?: BriefIncident;
}

export interface MapResult {
  after?: Trace;
  before?: Trace;
  both: boolean;
  drawing: Drawing;
  ethernet: boolean;
  failing?: string[];
  group?: DrawingMember[];
  no_load?: string;
  seq: number;
  time: string;
}

export interface Match {
  job?: string;
  name: string;
  place: string;
  what: string;
}

export interface PanelPort {
  disabled?: boolean;
  flows?: number;
  label?: string;
  mark?: string;
  number: string;
  peer?: string;
  peer_name?: string;
  place: string;
  rate?: string;
  state: string;
  to_host?: boolean;
}

export interface PanelResult {
  counters?: Fact[];
  ethernet?: boolean;
  facts: Fact[];
  mark?: string;
  name: string;
  no_counters?: string;
  place: string;
  ports: PanelPort[];
  seq: number;
  time: string;
}

export interface ProjectorDuplicate {
  first: string;
  guid: string;
  second: string;
}

export interface ProjectorUnknownStatus {
  hosts: number;
  since: string;
  switches: number;
}

export interface ProjectorWhen {
  seq?: number;
  time?: string;
}

export interface RoCEJob {
  ended?: string;
  flows: EthernetEntry[];
  hosts: HostSet;
  more: number;
  seq: number;
  time: string;
}

export interface StatusResult {
  cables: number;
  change?: string;
  converged: boolean;
  cut_off?: boolean;
  duplicate_guids?: ProjectorDuplicate[];
  engine: string;
  ethernet?: EthernetStatus;
  fabric: string;
  faults: FaultsSummary;
  finding?: EventsFinding;
  groups: number;
  hosts: number;
  lanes: number;
  log_trouble?: string;
  master?: string;
  notes?: string[];
  observing?: boolean;
  qos?: string;
  qos_refusal?: string;
  quarantined?: string[];
  running: boolean;
  seq: number;
  silent?: string[];
  source: string;
  switches: number;
  time: string;
  unknown?: ProjectorUnknownStatus;
  waiting?: string;
  warnings?: string[];
  why?: string;
}

export interface StepsResult {
  began: string;
  ethernet?: boolean;
  failure: boolean;
  first: number;
  from?: string;
  id: number;
  last: number;
  lasted?: string;
  pairs_cut_off: number;
  pairs_moved: number;
  steps: HistoryStep[];
  summary: string;
  to?: string;
  warning: boolean;
}

export interface TimelineResult {
  first: AsOf;
  incidents: BriefIncident[];
  last: AsOf;
  more: boolean;
}

export interface Trace {
  broke?: string;
  hops: string[];
}

export interface WhatIfResult {
  cables: string[];
  entries: number;
  examples?: HistoryPair[];
  hosts_cut_off: HostSet;
  max_load_after: number;
  max_load_before: number;
  notes?: string[];
  pairs_affected: number;
  pairs_degraded?: number;
  pairs_interrupted: number;
  pairs_lost: number;
  pairs_moved: number;
  pairs_unknown?: number;
  seq: number;
  time: string;
  waves: number;
}
