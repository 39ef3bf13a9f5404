// The messages of proto/gpusym/v1 as JSON: 64-bit integers are strings, and zero values are left out.

type Int64 = string;
export type Counts = Record<string, Int64>;
export type Shares = Record<string, number>;

export interface Latency {
  min?: number;
  typical?: number;
  max?: number;
}
export interface Timing {
  unit?: string;
  latency?: Latency;
  issueInterval?: number;
  source?: string;
  levels?: { name?: string; latency?: Latency }[];
}
export interface Annotation {
  kind: string;
  name: string;
  entry?: { reasonLabel?: string; description?: string };
  sourceLabel?: string;
  sourceUrl?: string;
  timing?: Timing;
  events?: string[];
  counters?: string[];
}
export interface Gpu {
  name: string;
  target?: string;
  vendor?: string;
  description?: string;
}

export interface FlameNode {
  parent?: number;
  name?: string;
  kind?: string;
  total?: Int64;
  self?: Int64;
  notIssued?: Int64;
  annotations?: number[];
  pc?: Int64;
  file?: string;
  line?: number;
  binary?: string;
  cause?: string;
  baseTotal?: Int64;
}
export interface Graph {
  sampleType?: string;
  unit?: string;
  total?: Int64;
  gpu?: string;
  warnings?: string[];
  annotations?: Annotation[];
  nodes?: FlameNode[];
}

export interface Report {
  warnings?: string[];
  kernels?: Kernel[];
  unit?: string;
  total?: Int64;
}
export interface Kernel {
  name?: string;
  gpu?: string;
  total?: Int64;
  stalls?: Counts;
  findings?: Finding[];
  instructions?: Instruction[];
  share?: number;
  notIssued?: Int64;
  cyclesPerIssue?: number;
  issueUtilisation?: number;
  pipes?: Shares;
  lines?: Line[];
  loops?: Loop[];
  mangledName?: string;
  buildId?: string;
  hasCode?: boolean;
  timeNs?: Int64;
  simulation?: Simulation;
  notes?: string[];
  warpsPerScheduler?: number;
}
export interface Finding {
  cause?: string;
  detail?: string;
  share?: number;
  speedup?: number;
  summary?: string;
  advice?: string;
  pcs?: Int64[];
  evidence?: string;
  url?: string;
  file?: string;
  line?: number;
  uncertain?: boolean;
}
export interface Instruction {
  pc?: Int64;
  opcode?: string;
  total?: Int64;
  blamed?: Int64;
  file?: string;
  line?: number;
  text?: string;
  stalls?: Counts;
  waitsFor?: { pc?: Int64; reason?: string; samples?: Int64 }[];
  notIssued?: Int64;
}
export interface Line {
  callerFile?: string;
  callerLine?: number;
  file?: string;
  line?: number;
  total?: Int64;
  blamed?: Int64;
  text?: string;
  stalls?: Counts;
}
export interface Loop {
  firstPc?: Int64;
  lastPc?: Int64;
  depth?: number;
  total?: Int64;
}

export interface SimulatedKernel {
  cyclesPerIssue?: number;
  limiter?: string;
  stalls?: Shares;
  warps?: number;
  warpsSource?: string;
}
export interface LoopComparison {
  firstPc?: Int64;
  lastPc?: Int64;
  sampledCyclesPerIssue?: number;
  simulatedCyclesPerIssue?: number;
  sampledStalls?: Shares;
  simulatedStalls?: Shares;
  share?: number;
}
export interface Simulation {
  predicted?: SimulatedKernel;
  fitted?: SimulatedKernel;
  loops?: LoopComparison[];
  whatIfs?: { change?: string; speedup?: number; limiter?: string }[];
  predictedOverlap?: number;
  fittedOverlap?: number;
}

export interface Diff {
  warnings?: string[];
  kernels?: KernelDiff[];
  flameGraph?: Graph;
  functions?: Change[];
}
export interface KernelDiff {
  name?: string;
  presence?: string;
  share?: Change;
  cyclesPerIssue?: Change;
  timeNs?: Change;
  causes?: Change[];
  lines?: Change[];
  notes?: string[];
}
export interface Change {
  name?: string;
  base?: number;
  next?: number;
  withinNoise?: boolean;
  baseName?: string;
}

export interface Upload {
  binaries?: { buildId?: string; kernels?: string[] }[];
  warnings?: string[];
}
export interface Capabilities {
  version?: string;
  parca?: boolean;
  spool?: boolean;
  models?: string[];
  gpu?: string;
  maxInputBytes?: Int64;
  maxBinaryBytes?: Int64;
}
export interface SpooledWindow {
  name: string;
  start?: string;
  end?: string;
  bytes?: Int64;
}
