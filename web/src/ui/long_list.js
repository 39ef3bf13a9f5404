// A list that may have thousands of rows, and builds them in batches.

import { button } from './controls.js';
import { el, fill } from './dom.js';
import { counted } from './format.js';

const BATCH = 1000;

/**
 * @template Item
 * @param {string} className
 * @param {string} noun
 * @param {(item: Item) => HTMLElement} rowOf
 */
export function longList(className, noun, rowOf) {
  const list = el('ol', className);
  const footer = el('p', 'list-end');
  /** @param {Item[]} items */
  const append = (items) => {
    list.append(...items.slice(0, BATCH).map(rowOf));
    const rest = items.slice(BATCH);
    fill(
      footer,
      rest.length > 0 && button(`Show more (${counted(rest.length, noun)} left)`, () => append(rest)),
    );
  };
  /** @param {Item[]} items */
  const show = (items) => {
    fill(list);
    append(items);
    if (items.length === 0) fill(footer, `No ${noun} matches.`);
  };
  return { element: el('div', '', list, footer), show };
}
