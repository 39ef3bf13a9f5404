// What a view shows in place of, or above, its content.

import { Failure } from '../data/failure.js';
import { el } from './dom.js';
import { counted } from './format.js';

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

/** @param {string[]} [warnings] */
export function warningList(warnings = []) {
  if (warnings.length === 0) return null;
  const list = el(
    'ul',
    '',
    warnings.map((warning) => el('li', '', warning)),
  );
  if (warnings.length <= WARNINGS_SHOWN_OPEN) return el('div', 'warnings', list);
  return el('details', 'warnings', el('summary', '', counted(warnings.length, 'warning')), list);
}
