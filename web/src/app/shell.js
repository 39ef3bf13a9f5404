// What surrounds every view: the tabs, the open profile's name and actions, progress and messages.

import { button } from '../ui/controls.js';
import { el, fill } from '../ui/dom.js';
import { percent } from '../ui/format.js';
import { problem } from '../ui/notices.js';
import { showKeys } from './dialogs.js';

/** @import { Activity } from '../data/api.js' */
/** @import { Child } from '../ui/dom.js' */

export class Shell {
  #tabs = el('nav', { 'aria-label': 'Views' });
  #subject = el('div', 'subject');
  #activity = el('div', { class: 'activity', role: 'status' });
  #messages = el('div', 'messages');
  /** @type {Element | undefined} */
  #openingProblem;
  main = el('main', { tabindex: -1 });

  /** @param {() => void} switchTheme */
  constructor(switchTheme) {
    const iconButton = (/** @type {string} */ title, /** @type {() => void} */ onclick, text = '') =>
      el(
        'button',
        { type: 'button', class: text ? 'icon' : 'icon theme', title, 'aria-label': title, onclick },
        text,
      );
    document.body.append(
      el(
        'header',
        'top',
        el('a', { class: 'brand', href: '#', title: 'Start' }, 'gpusym'),
        this.#tabs,
        this.#subject,
        el('div', 'tools', iconButton('Light or dark', switchTheme), iconButton('Keyboard', showKeys, '?')),
      ),
      this.#activity,
      this.#messages,
      this.main,
    );
  }

  /** @param {{label: string, href: string, current: boolean}[]} tabs */
  showTabs(tabs) {
    // The links are kept where possible, since one of them may have the focus.
    while (this.#tabs.children.length > tabs.length) this.#tabs.lastElementChild?.remove();
    tabs.forEach(({ label, href, current }, index) => {
      const link = this.#tabs.children[index] ?? this.#tabs.appendChild(el('a'));
      link.textContent = label;
      link.setAttribute('href', href);
      link.setAttribute('aria-current', current ? 'page' : 'false');
    });
  }

  /**
   * @param {string} title
   * @param {Child[]} actions
   */
  showSubject(title, actions) {
    document.title = title ? `${title} · gpusym` : 'gpusym';
    fill(this.#subject, title && el('span', { class: 'title', title }, title), actions);
  }

  /** @param {Activity} [activity] */
  showActivity(activity) {
    const done = activity?.done;
    fill(
      this.#activity,
      activity && [
        el('progress', { value: done, 'aria-hidden': 'true' }),
        `${activity.text}${done === undefined ? '…' : ` ${percent(done)}`}`,
      ],
    );
  }

  /** @param {string[]} sentences */
  tell(sentences) {
    fill(
      this.#messages,
      sentences.length > 0 &&
        el(
          'div',
          { class: 'note', role: 'status' },
          sentences.map((text) => el('p', '', text)),
          this.#dismiss(),
        ),
    );
  }

  /**
   * @param {unknown} error
   * @param {() => void} [retry] Of opening a profile.
   */
  complain(error, retry) {
    const message = problem(error, retry && button('Try again', retry), this.#dismiss());
    if (retry) this.#openingProblem = message;
    fill(this.#messages, message);
  }

  /** Why one profile did not open says nothing about the next. */
  forgetProblem() {
    this.#openingProblem?.remove();
  }

  #dismiss() {
    return button('Dismiss', () => this.tell([]));
  }
}
