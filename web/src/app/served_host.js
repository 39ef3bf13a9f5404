// The page as gpusym serves it: what opening, adding and saving files do.

import { Api } from '../data/api.js';
import { Failure } from '../data/failure.js';
import { sortFiles } from '../data/file_kinds.js';
import { servedGlossary } from '../data/glossary.js';
import { button, filePicker } from '../ui/controls.js';
import { el } from '../ui/dom.js';
import { gpuPicker } from '../ui/gpu_picker.js';
import { startView } from '../views/start.js';
import { askForToken } from './dialogs.js';
import { graphRequest } from './view_state.js';
import { Workspace } from './workspace.js';

/** @import { SortedFiles } from '../data/file_kinds.js' */
/** @import { OpenedFiles } from '../data/kept_files.js' */
/** @import { Capabilities } from '../data/messages' */
/** @import { ServedProfile } from '../data/served_profile.js' */
/** @import { App, Host } from './app.js' */

/** @implements {Host} */
export class ServedHost {
  #app;
  #api;
  #workspace;
  /** @type {ServedProfile | undefined} */
  #profile;
  #lacksFiles = false;
  /** @type {Capabilities} */
  #capabilities = {};

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    this.#api = new Api(askForToken, (activity) => app.shell.showActivity(activity));
    this.#workspace = new Workspace(this.#api, app.sources);
    this.glossary = servedGlossary(this.#api);
  }

  async open() {
    const { state } = this.#app;
    const { current, origin } = state;
    this.#profile?.close();
    this.#capabilities = await this.#workspace.capabilities();
    const profile = await this.#workspace.profileFor(current);
    const opened = await this.#workspace.filesFor(current);
    this.#lacksFiles = current.file.length > 0 && !opened;
    if (origin === state.origin) this.#profile = profile;
    await profile?.open(graphRequest(current)).catch((error) => {
      throw new Failure(`${profile.title}: ${error.message.replace(/^profile: /, '')}`, error.advice);
    });
    return { profile, actions: profile && this.#actionsFor(profile, opened) };
  }

  start = () =>
    startView({
      state: this.#app.state,
      lacksFiles: this.#lacksFiles,
      api: this.#api,
      glossary: this.glossary,
      capabilities: this.#capabilities,
      addFiles: this.addFiles,
      addBinaries: this.addBinaries,
      compare: (opened) => this.#attempt(() => this.#show(opened)),
    });

  /** @param {File[]} files */
  addFiles = (files) => this.#attempt(async () => this.#add(await sortFiles(files)));

  /** @param {File[]} binaries */
  addBinaries = (binaries) => this.#attempt(() => this.#add({ binaries, profiles: [], sources: [] }));

  /** @param {string} flag */
  controlFor = (flag) => {
    const { state } = this.#app;
    if (flag === '--gpu') return gpuPicker(state, this.glossary, 'Choose the GPU…');
    if (flag === '--binary') return filePicker('Add binaries…', { kind: 'small', onPick: this.addBinaries });
    if (flag !== '--sample-type') return undefined;
    const input = el('input', {
      placeholder: 'Sample type',
      'aria-label': 'Sample type',
      onchange: () => state.go({ type: input.value.trim(), zoom: [] }),
    });
    return input;
  };

  /** @param {SortedFiles} files */
  async #add({ profiles, binaries, sources }) {
    const app = this.#app;
    await app.sources.add(sources);
    const read = sources.map(({ name }) => `Read ${name}. The kernel view shows its lines.`);
    // A bad binary should not keep the profile from opening.
    await this.#attempt(async () => {
      const added = await this.#workspace.upload(binaries);
      if (profiles.length === 0) app.shell.tell([...added, ...read]);
    });
    if (profiles.length > 0) await this.#show({ files: profiles, base: [] });
    else if (binaries.length > 0 && this.#profile) await app.reopen();
    else app.redraw();
  }

  /** @param {OpenedFiles} opened */
  async #show(opened) {
    const { state } = this.#app;
    const names = await this.#workspace.adopt(opened);
    const { file, base } = state.current;
    // Given the files that a link names, show the link's view.
    if (JSON.stringify(names) === JSON.stringify({ file, base })) await this.#app.reopen();
    else state.open(names);
  }

  /**
   * @param {ServedProfile} profile
   * @param {OpenedFiles | undefined} opened
   */
  #actionsFor(profile, opened) {
    const compare = (/** @type {File[]} */ base) =>
      this.#attempt(() => this.#show({ files: opened?.files ?? [], base }));
    return [
      profile.hasReport && gpuPicker(this.#app.state, this.glossary),
      filePicker('Open files', { onPick: this.addFiles }),
      opened && !profile.isDiff && filePicker('Compare with earlier', { onPick: compare }),
      button('Save as HTML', () => this.#attempt(async () => save(await profile.html()))),
    ];
  }

  /** @param {() => Promise<void>} action */
  async #attempt(action) {
    try {
      this.#app.shell.tell([]);
      await action();
    } catch (error) {
      this.#app.shell.complain(error);
    }
  }
}

/** @param {ArrayBuffer} html */
function save(html) {
  const href = URL.createObjectURL(new Blob([html], { type: 'text/html' }));
  el('a', { href, download: 'gpusym.html' }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
