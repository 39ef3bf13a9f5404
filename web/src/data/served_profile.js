// A profile that the server analyses. The server keeps nothing, so each view sends the files again.

/** @import { Api, Query } from './api.js' */
/** @import { Graph } from './messages' */
/** @import { GraphRequest, Profile } from './profile' */
/**
 * @typedef {object} Origin
 * @property {string} title
 * @property {Blob[]} files Merged. None when `query` names the profile.
 * @property {Blob[]} base What `files` are compared with.
 * @property {Query} query
 */

const MOST_KEPT = 12;

/** @implements {Profile} */
export class ServedProfile {
  hasGraph = true;
  hasReport = false;
  hasCauseView = true;
  unfolds = true;
  #api;
  #origin;
  #closing = new AbortController();
  /** @type {Map<string, Promise<any>>} Least recently used first. */
  #answers = new Map();
  /** @type {Promise<any> | undefined} */
  #report;

  /**
   * @param {Api} api
   * @param {Origin} origin
   */
  constructor(api, origin) {
    this.#api = api;
    this.#origin = origin;
    this.title = origin.title;
    this.isDiff = origin.base.length > 0;
  }

  /**
   * Reads the profile, which fails if it is none, and learns whether it has kernels.
   * @param {GraphRequest} first The graph that will be drawn first.
   */
  async open(first) {
    if (this.isDiff) {
      this.hasReport = Boolean((await this.diff()).kernels);
      return;
    }
    const kinds = new Set((await this.graph(first)).nodes?.map(({ kind }) => kind));
    const showsGpu = ['kernel', 'instruction', 'stall'].some((kind) => kinds.has(kind));
    this.hasReport = showsGpu || (kinds.has('other') && Boolean((await this.report()).kernels));
  }

  close() {
    this.#closing.abort();
  }

  /**
   * @param {GraphRequest} request
   * @returns {Promise<Graph>}
   */
  async graph({ view, invert, zoom, maxNodes }) {
    const answer = await this.#cached({ view, invert: invert ? 'true' : '', zoom, max_nodes: maxNodes });
    return this.isDiff ? (answer.flameGraph ??= {}) : answer;
  }

  diff() {
    return this.#cached({ view: '', invert: '', zoom: [], max_nodes: '' });
  }

  report() {
    if (!this.#report) {
      this.#report = this.#api.json('v1/report', this.#request([], {}, 'Finding causes'));
      this.#report.catch(() => (this.#report = undefined));
    }
    return this.#report;
  }

  /** The offline page. */
  html() {
    return this.#api.bytes(
      this.#graphRoute,
      this.#request(this.#origin.base, { format: 'html' }, 'Writing the file'),
    );
  }

  get #graphRoute() {
    return this.isDiff ? 'v1/diff' : 'v1/annotate';
  }

  /** @param {Query} options */
  #cached(options) {
    const key = JSON.stringify(options);
    const activity = options.zoom?.length ? 'Fetching detail' : 'Reading the profile';
    const answer =
      this.#answers.get(key) ??
      this.#api.json(this.#graphRoute, this.#request(this.#origin.base, options, activity));
    this.#answers.delete(key);
    this.#answers.set(key, answer);
    answer.catch(() => this.#answers.delete(key));
    if (this.#answers.size > MOST_KEPT) this.#answers.delete([...this.#answers.keys()][0]);
    return answer;
  }

  /**
   * @param {Blob[]} base
   * @param {Query} options
   * @param {string} activity
   */
  #request(base, options, activity) {
    const parts = [...base, ...this.#origin.files];
    const query = {
      ...this.#origin.query,
      ...options,
      part: parts.length > 1 ? parts.map((part) => `${part.size}`) : [],
      base_parts: base.length > 0 ? `${base.length}` : '',
    };
    return { body: new Blob(parts), query, activity, signal: this.#closing.signal };
  }
}
