// Shows the view that the address names, and passes it the keys.

import { Sources } from '../data/sources.js';
import { el, fill } from '../ui/dom.js';
import { waiting } from '../ui/notices.js';
import { changesView } from '../views/changes.js';
import { findingsView } from '../views/findings.js';
import { FlameView } from '../views/flame.js';
import { kernelView } from '../views/kernel.js';
import { referenceView } from '../views/reference.js';
import { showKeys } from './dialogs.js';
import { acceptDrops } from './drop.js';
import { Shell } from './shell.js';
import { startTheme } from './theme.js';
import { ViewState } from './view_state.js';

/** @import { Glossary, Profile } from '../data/profile' */
/** @import { Child } from '../ui/dom.js' */
/** @import { Context, View } from './context' */
/** @typedef {{profile?: Profile, actions?: Child[]}} Opened */
/** @typedef {{id: string, label: string, create: () => View}} Tab */
/**
 * @typedef {object} Host What differs between the served page and an offline file.
 * @property {Glossary} glossary
 * @property {() => Promise<Opened>} open Opens what the address names.
 * @property {(files: File[]) => void} addFiles
 * @property {(files: File[]) => void} [addBinaries]
 * @property {Context['controlFor']} [controlFor]
 * @property {() => View} [start] The view for when nothing is open.
 */

export class App {
  state = new ViewState(() => this.#route());
  sources = new Sources();
  shell = new Shell(startTheme(() => this.#view?.update?.()));
  #host;
  /** @type {string | undefined} */
  #origin;
  #openings = 0;
  /** @type {Tab[]} Empty while a profile opens. */
  #tabs = [];
  /** @type {Tab | undefined} */
  #tab;
  /** @type {View | undefined} */
  #view;

  /** @param {(app: App) => Host} createHost */
  constructor(createHost) {
    this.#host = createHost(this);
    acceptDrops((files) => this.#host.addFiles(files));
    document.addEventListener('keydown', (event) => this.#onKey(event));
    this.#route();
  }

  /** Opens the profile again, since what it depends on has changed. */
  async reopen() {
    const opening = ++this.#openings;
    this.#origin = this.state.origin;
    this.#tabs = [];
    this.shell.forgetProblem();
    this.#mount(undefined, { element: el('div', 'page', waiting('Opening…')) });
    /** @type {Opened & {error?: unknown}} */
    const { profile, actions = [], error } = await this.#host.open().catch((failure) => ({ error: failure }));
    if (opening !== this.#openings) return;
    if (error) this.shell.complain(error, () => this.reopen());
    this.#tabs = this.#tabsFor(profile);
    this.shell.showSubject(profile?.title ?? '', actions);
    this.#route();
  }

  /** Builds the current view again, from the same profile. */
  redraw() {
    if (this.#tab) this.#mount(this.#tab, this.#tab.create());
  }

  #route() {
    if (this.state.origin !== this.#origin) return void this.reopen();
    const tab = this.#tabs.find(({ id }) => id === this.state.current.tab) ?? this.#tabs[0];
    if (!tab) return;
    this.shell.showTabs(
      this.#tabs.map(({ id, label }) => ({
        label,
        href: this.state.hrefWith({ tab: id }),
        current: id === tab.id,
      })),
    );
    if (tab === this.#tab) this.#view?.update?.();
    else this.#mount(tab, tab.create());
  }

  /**
   * @param {Tab | undefined} tab
   * @param {View} view
   */
  #mount(tab, view) {
    const { main } = this.shell;
    const hadFocus = main.contains(document.activeElement);
    this.#view?.dispose?.();
    this.#tab = tab;
    this.#view = view;
    fill(main, view.element);
    scrollTo(0, 0);
    if (hadFocus) main.focus({ preventScroll: true });
  }

  /**
   * @param {Profile | undefined} profile
   * @returns {Tab[]}
   */
  #tabsFor(profile) {
    const { state, sources } = this;
    const { glossary, addFiles, addBinaries, controlFor, start } = this.#host;
    const reference = { id: 'reference', label: 'Reference', create: () => referenceView(state, glossary) };
    if (!profile) return start ? [{ id: '', label: 'Start', create: start }, reference] : [reference];
    /** @type {Context} */
    const context = { state, profile, glossary, sources, addFiles, addBinaries, controlFor };
    const { isDiff, hasReport, hasGraph } = profile;
    return [
      isDiff && { id: 'changes', label: 'Changes', create: () => changesView(context) },
      (hasReport || !hasGraph) && { id: 'findings', label: 'Findings', create: () => findingsView(context) },
      hasGraph && { id: 'flame', label: 'Flame graph', create: () => new FlameView(context) },
      hasReport && { id: 'kernel', label: 'Kernel', create: () => kernelView(context) },
      hasGraph && reference,
    ].filter((tab) => tab !== false);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key, target } = event;
    if (event.defaultPrevented || event.metaKey || event.ctrlKey !== event.altKey) return; // Both: AltGr.
    const typing = 'dialog, select, input:not([type=radio], [type=checkbox], [type=file])';
    if (target instanceof Element && target.closest(typing)) return;
    const tab = /^[1-9]$/.test(key) && this.#tabs[Number(key) - 1];
    const searchBox = key === '/' && this.shell.main.querySelector('input[type=search]');
    if (tab) this.state.go({ tab: tab.id });
    else if (searchBox instanceof HTMLInputElement) searchBox.select();
    else if (key === '?') showKeys();
    else if (!this.#view?.onKey?.(key)) return;
    event.preventDefault();
  }
}
