// A scrolling list of equal rows, one of them selected by pointer or keyboard. Only the rows near the visible
// ones exist, so a kernel of 100,000 instructions costs no more than a small one.

import { el, fill, styled } from './dom.js';

/** @import { Child } from './dom.js' */
/**
 * @template Item
 * @typedef {object} Behaviour
 * @property {(item: Item) => Child[]} cells
 * @property {(item: Item) => void} select
 * @property {(item: Item) => boolean} [isHeading] Headings cannot be selected.
 * @property {(item: Item) => void} [activate] Enter or a double click.
 * @property {(item: Item | undefined) => void} [hover]
 */

export const ROW_HEIGHT = 24;
const SPARE_ROWS = 100;
const PAGE_ROWS = 15;
let lists = 0;

/** @template Item */
export class RowList {
  /** @type {Item[]} */
  items = [];
  /** Scrolls with the rows, for drawing over them. */
  sheet = el('div', 'sheet');
  #rows = el('div', 'rows');
  #id = `list-${lists++}`;
  #behaviour;
  #first = 0;
  /** @type {Item | undefined} */
  #selected;
  /** @type {Map<string, (item: Item) => boolean>} */
  #highlights = new Map();
  #sizes = new ResizeObserver(() => this.#build());

  /**
   * @param {string} label
   * @param {Behaviour<Item>} behaviour
   */
  constructor(label, behaviour) {
    this.#behaviour = behaviour;
    this.sheet.append(this.#rows);
    this.element = el(
      'div',
      {
        class: 'row-list',
        role: 'listbox',
        tabindex: 0,
        'aria-label': label,
        onscroll: () => Math.abs(this.#firstWanted() - this.#first) > SPARE_ROWS / 2 && this.#build(),
        onkeydown: (event) => this.#onKey(event),
        onpointerleave: () => behaviour.hover?.(undefined),
      },
      this.sheet,
    );
    this.#sizes.observe(this.element);
  }

  dispose() {
    this.#sizes.disconnect();
  }

  /** @param {Item[]} items */
  show(items) {
    this.items = items;
    this.sheet.style.height = `${items.length * ROW_HEIGHT}px`;
    this.#build();
  }

  /** @param {Item | undefined} selected */
  mark(selected) {
    this.#selected = selected;
    this.#decorate();
  }

  /**
   * @param {string} className
   * @param {(item: Item) => boolean} applies
   */
  highlight(className, applies) {
    this.#highlights.set(className, applies);
    this.#decorate();
  }

  /**
   * Scrolls the list, but not the page, until the item is in sight.
   * @param {Item | undefined} item
   */
  reveal(item) {
    const top = item === undefined ? -1 : this.items.indexOf(item) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.element;
    if (top < 0 || (top >= scrollTop && top + ROW_HEIGHT <= scrollTop + clientHeight)) return;
    this.element.scrollTop = top - Math.round(clientHeight / 3 / ROW_HEIGHT) * ROW_HEIGHT;
    this.#build();
  }

  #firstWanted() {
    return Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  }

  #build() {
    const { cells, select, activate, hover, isHeading } = this.#behaviour;
    const first = (this.#first = this.#firstWanted());
    const count = Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    fill(
      styled(this.#rows, { top: `${first * ROW_HEIGHT}px` }),
      this.items.slice(first, first + count).map((item, at) =>
        el(
          'div',
          isHeading?.(item)
            ? { class: 'divider', role: 'presentation' }
            : {
                role: 'option',
                id: `${this.#id}-${first + at}`,
                onclick: () => select(item),
                ondblclick: () => activate?.(item),
                onpointerenter: () => hover?.(item),
              },
          cells(item),
        ),
      ),
    );
    this.#decorate();
  }

  #decorate() {
    this.element.removeAttribute('aria-activedescendant');
    [...this.#rows.children].forEach((row, at) => {
      if (!row.id) return;
      const item = this.items[this.#first + at];
      row.setAttribute('aria-selected', `${item === this.#selected}`);
      if (item === this.#selected) this.element.setAttribute('aria-activedescendant', row.id);
      for (const [className, applies] of this.#highlights) row.classList.toggle(className, applies(item));
    });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { select, activate, isHeading } = this.#behaviour;
    const choices = isHeading ? this.items.filter((item) => !isHeading(item)) : this.items;
    const at = this.#selected === undefined ? -1 : choices.indexOf(this.#selected);
    const step = new Map([
      ['ArrowDown', 1],
      ['ArrowUp', -1],
      ['PageDown', PAGE_ROWS],
      ['PageUp', -PAGE_ROWS],
      ['End', Infinity],
      ['Home', -Infinity],
    ]).get(event.key);
    if (event.key === 'Enter' && at >= 0) activate?.(choices[at]);
    else if (step && choices.length > 0)
      select(choices[Math.max(0, Math.min(choices.length - 1, at + step))]);
    else return;
    event.preventDefault();
  }
}
