// A kernel's name twice: short enough to read, and in full, as text that can be found and copied.

import { el } from './dom.js';
import { shortName } from './names.js';

/**
 * @param {'h1' | 'h3'} heading
 * @param {string} name
 * @param {string} [href]
 */
export function kernelName(heading, name, href) {
  const short = shortName(name) || '(unnamed kernel)';
  return el(
    'div',
    'kernel-name',
    el(heading, '', href ? el('a', { href, title: name }, short) : short),
    name !== short &&
      (href
        ? el('p', 'full-name', name)
        : el('details', 'full-name', el('summary', { title: 'Show all of the name' }, name))),
  );
}
