// A client for GET /v1/lookup that asks for each name once.

/** @import { Annotation } from '../data/messages' */
/**
 * @typedef {Record<string, string> | Iterable<[string, string] | {name: string, value: string}>} Labels
 *     An object, a Map, or a list of pairs.
 */

// In the order shown: the instruction, then its stall.
const LABEL_KEYS = [
  'cuda_sass_instruction',
  'amdgpu_instruction',
  'cuda_stall_reason',
  'amdgpu_stall_reason',
];
const MOST_CACHED = 4096;

/**
 * The values worth looking up. Keys may carry Parca's "labels." or OTLP's "process.context.label." prefix.
 * @param {Labels} labels
 */
export function namesIn(labels) {
  const listed = Symbol.iterator in labels ? [...labels] : Object.entries(labels);
  const pairs = listed.map((pair) => (Array.isArray(pair) ? pair : [pair.name, pair.value]));
  return LABEL_KEYS.flatMap(
    (wanted) => pairs.find(([key, value]) => value && key.endsWith(wanted))?.[1] ?? [],
  );
}

export class LookupClient {
  /** @type {Map<string, Promise<Annotation | undefined>>} */
  #answers = new Map();
  #get;

  /**
   * @param {object} options
   * @param {string | URL} [options.server] gpusym's address. By default, where this module came from.
   * @param {string} [options.token] A bearer token.
   * @param {(path: string) => Promise<{annotations?: Annotation[]}>} [options.get] Replaces both.
   */
  constructor({ server = new URL('.', import.meta.url), token, get } = {}) {
    this.#get =
      get ?? ((/** @type {string} */ path) => getJson(`${server}`.replace(/\/?$/, '/') + path, token));
  }

  /**
   * An opcode or a stall reason; undefined if gpusym does not know it. A failure is not remembered.
   * @param {string} name
   * @param {string} gpu
   */
  lookup(name, gpu = '') {
    const path = `v1/lookup?${new URLSearchParams({ name, ...(gpu && { gpu }), allow_unknown: 'true' })}`;
    let answer = this.#answers.get(path);
    if (!answer) {
      if (this.#answers.size >= MOST_CACHED) this.#answers.clear();
      answer = this.#get(path).then((response) => response.annotations?.[0]);
      answer.catch(() => this.#answers.delete(path));
      this.#answers.set(path, answer);
    }
    return answer;
  }

  /**
   * What a flame graph node's labels mean.
   * @param {Labels} labels
   * @param {string} gpu
   */
  async describe(labels, gpu = '') {
    const answers = await Promise.all(namesIn(labels).map((name) => this.lookup(name, gpu)));
    return answers.filter((answer) => answer !== undefined);
  }
}

/**
 * @param {string} url
 * @param {string} [token]
 * @returns {Promise<{annotations?: Annotation[]}>}
 */
async function getJson(url, token) {
  const response = await fetch(url, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (!response.ok) throw new Error(`gpusym answered a lookup with status ${response.status}`);
  return response.json();
}
