// What the views know of the data, whether a server computes it or the file carries it.

import { Annotation, Diff, Gpu, Graph, Report, Timing } from './messages';

export interface GraphRequest {
  view: string;
  invert: boolean;
  /** Spend the node budget below this path. */
  zoom: string[];
  /** Empty: the server's default. */
  maxNodes: string;
}

export interface Profile {
  title: string;
  isDiff: boolean;
  hasGraph: boolean;
  /** Whether it has GPU kernels. */
  hasReport: boolean;
  hasCauseView: boolean;
  /** Whether `zoom` and `maxNodes` can bring more detail. */
  unfolds: boolean;
  /** The same request gives the same object. Of a diff, the differential graph. */
  graph(request: GraphRequest): Promise<Graph>;
  /** Of a diff, the new profile's. */
  report(): Promise<Report>;
  diff(): Promise<Diff>;
}

export interface Glossary {
  lookup(name: string, gpu?: string): Promise<Annotation | undefined>;
  /** Nothing if that GPU lacks the opcode. */
  timing(opcode: string, gpu: string): Promise<Timing | undefined>;
  entries(gpu: string): Promise<Annotation[]>;
  /** Empty where figures for other GPUs cannot be had. */
  gpus(): Promise<Gpu[]>;
}
