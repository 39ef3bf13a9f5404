// The served page's link between the address and a profile: opens files, the example, windows and queries.

import { Failure } from '../data/failure.js';
import { keepFiles, keptFiles } from '../data/kept_files.js';
import { ServedProfile } from '../data/served_profile.js';
import { amount, baseName, counted, num } from '../ui/format.js';

/** @import { Api } from '../data/api.js' */
/** @import { OpenedFiles } from '../data/kept_files.js' */
/** @import { Capabilities, Upload } from '../data/messages' */
/** @import { Sources } from '../data/sources.js' */
/** @import { State } from './view_state.js' */

/** @param {File[]} files */
const namesOf = (files) => files.map((file) => file.name);

/**
 * @param {string[]} files
 * @param {string[]} base
 */
const keyOf = (files, base) => JSON.stringify([files, base]);

/** @param {string[]} names */
const titleOf = (names) =>
  names.length > 2 ? `${names[0]} and ${names.length - 1} more` : names.join(' + ');

export class Workspace {
  #api;
  #sources;
  /** @type {Map<string, OpenedFiles>} Everything opened in this tab, so that Back works. */
  #opened = new Map();
  /** @type {Promise<Capabilities> | undefined} */
  #capabilities;
  /** @type {File[] | undefined} */
  #example;

  /**
   * @param {Api} api
   * @param {Sources} sources
   */
  constructor(api, sources) {
    this.#api = api;
    this.#sources = sources;
  }

  capabilities() {
    if (!this.#capabilities) {
      this.#capabilities = this.#api.json('v1/capabilities');
      this.#capabilities.catch(() => (this.#capabilities = undefined));
    }
    return this.#capabilities;
  }

  /**
   * Takes profiles in, and returns the part of the address that names them.
   * @param {OpenedFiles} opened
   */
  async adopt(opened) {
    const all = [...opened.files, ...opened.base];
    checkSizes(all, num((await this.capabilities()).maxInputBytes), '--max-input-bytes');
    const names = { file: namesOf(opened.files), base: namesOf(opened.base) };
    this.#opened.set(keyOf(names.file, names.base), opened);
    keepFiles(opened);
    return names;
  }

  /**
   * Returns one sentence about each binary, and the server's warnings.
   * @param {File[]} files
   */
  async upload(files) {
    checkSizes(files, num((await this.capabilities()).maxBinaryBytes), '--max-binary-bytes');
    const sentences = [];
    for (const file of files) {
      /** @type {Upload} */
      const upload = await this.#api
        .json('v1/binaries', { body: file, activity: `Reading ${file.name}` })
        .catch((error) => {
          throw new Failure(
            `${file.name}: ${error.message}`,
            'A binary is a cubin, a fat binary, a program or library that holds one, or an AMD listing.',
          );
        });
      const kernels = new Set((upload.binaries ?? []).flatMap((binary) => binary.kernels ?? []));
      sentences.push(
        `Added ${file.name}, with ${counted(kernels.size, 'kernel')}.`,
        ...(upload.warnings ?? []),
      );
    }
    return sentences;
  }

  /**
   * What the address names. Nothing if it names nothing, or files that this browser does not have.
   * @param {State} state
   */
  async profileFor(state) {
    const query = { gpu: state.gpu, model: state.model, sample_type: state.type };
    const open = (/** @type {string} */ title, /** @type {Partial<OpenedFiles>} */ opened, more = {}) =>
      new ServedProfile(this.#api, { title, files: [], base: [], ...opened, query: { ...query, ...more } });
    if (state.example) return open('Example (synthetic)', { files: await this.#loadExample() });
    if (state.query) return open(state.query, {}, { query: state.query, from: state.from, to: state.to });
    if (state.window.length > 0) return open(titleOf(state.window), {}, { window: state.window });
    const opened = await this.filesFor(state);
    return opened && open([state.base, state.file].map(titleOf).filter(Boolean).join(' → '), opened);
  }

  /** @param {State} state */
  async filesFor({ file, base }) {
    if (file.length === 0) return undefined;
    const key = keyOf(file, base);
    if (this.#opened.has(key)) return this.#opened.get(key);
    const kept = await keptFiles();
    return kept && keyOf(namesOf(kept.files), namesOf(kept.base)) === key ? kept : undefined;
  }

  async #loadExample() {
    if (!this.#example) {
      const fetched = async (/** @type {string} */ path) =>
        new File([await this.#api.bytes(path)], baseName(path));
      const [profile, source] = await Promise.all(['v1/example', 'example/kernels.cu'].map(fetched));
      await this.#sources.add([source]);
      this.#example = [profile];
    }
    return this.#example;
  }
}

/**
 * A server that refuses a body closes the connection, and the browser then hides its reason.
 * @param {File[]} files
 * @param {number} limit
 * @param {string} flag
 */
function checkSizes(files, limit, flag) {
  for (const { name, size } of files) {
    if (size === 0)
      throw new Failure(`${name} is empty.`, 'Check that it was saved or downloaded completely.');
    if (limit > 0 && size > limit) {
      throw new Failure(
        `${name} is ${amount(size, 'bytes')}; this server takes ${amount(limit, 'bytes')}.`,
        `Use the gpusym command on it instead, or start the server with a larger ${flag}.`,
      );
    }
  }
}
