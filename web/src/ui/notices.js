// What a view shows in place of, or above, its content.

import { Failure } from '../data/failure.js';
import { el } from './dom.js';
import { counted, words } from './format.js';

/** @import { Child } from './dom.js' */

const WARNINGS_SHOWN_OPEN = 2;

/** @param {string} text */
export const waiting = (text) => el('p', { class: 'waiting', role: 'status' }, text);

/**
 * @param {string} title
 * @param {Child[]} explanation
 */
export const empty = (title, ...explanation) =>
  el('div', 'empty', el('h2', '', title), el('p', '', explanation));

/**
 * @param {unknown} error
 * @param {Child[]} actions
 */
export function problem(error, ...actions) {
  return el(
    'div',
    { class: 'problem', role: 'alert' },
    el('strong', '', error instanceof Error ? error.message : String(error)),
    error instanceof Failure && el('p', '', error.advice),
    actions.length > 0 && el('p', 'row', actions),
  );
}

/**
 * @param {string[] | undefined} warnings Worded for the command line.
 * @param {(flag: string) => Child} [controlFor] What does a flag's job in this page.
 */
export function warningList(warnings = [], controlFor) {
  if (warnings.length === 0) return null;
  const item = (/** @type {string} */ warning) =>
    el(
      'li',
      'row',
      el('p', '', warning.replace(/^[a-z]+ /, words)),
      (warning.match(/--[a-z-]+/g) ?? []).map((flag) => controlFor?.(flag)),
    );
  const list = el('ul', '', warnings.map(item));
  if (warnings.length <= WARNINGS_SHOWN_OPEN) return el('div', 'warnings', list);
  return el(
    'details',
    'warnings',
    el('summary', '', `${counted(warnings.length, 'warning')}: ${warnings[0]}`),
    list,
  );
}
