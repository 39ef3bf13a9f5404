// The data that symbolizer/render/html.cc put into this very file.

import { inverted } from '../flame/reshape.js';

/** @import { Diff, Graph, Report } from './messages' */
/** @import { GraphRequest, Profile } from './profile' */

/** @param {string} name */
const partNamed = (name) => document.getElementById(`data-${name}`);

export const isOfflineFile = () => document.getElementById('offline') !== null;

/** @implements {Profile} */
export class OfflineProfile {
  title = '';
  isDiff = partNamed('diff') !== null;
  hasGraph = this.isDiff || partNamed('waited') !== null;
  hasCauseView = !this.isDiff && partNamed('cause') !== null;
  unfolds = false;
  /** @type {Map<string, any>} */
  #parsed = new Map();
  /** @type {Map<Graph, Graph>} */
  #inverted = new Map();
  hasReport = Boolean(this.#part('report').kernels);

  /** @param {GraphRequest} request */
  async graph({ view, invert }) {
    /** @type {Graph} */
    const graph = this.isDiff
      ? (this.#part('diff').flameGraph ??= {})
      : this.#part(view === 'cause' && this.hasCauseView ? 'cause' : 'waited');
    if (!invert) return graph;
    const result = this.#inverted.get(graph) ?? inverted(graph);
    this.#inverted.set(graph, result);
    return result;
  }

  /** @returns {Promise<Report>} */
  async report() {
    return this.#part('report');
  }

  /** @returns {Promise<Diff>} */
  async diff() {
    return this.#part('diff');
  }

  /** @param {string} name */
  #part(name) {
    if (!this.#parsed.has(name)) this.#parsed.set(name, JSON.parse(partNamed(name)?.textContent ?? '{}'));
    return this.#parsed.get(name);
  }
}
