// The flame graph's controls. They change the address, and show what it says.

import { searchBox, segmented } from '../ui/controls.js';
import { el } from '../ui/dom.js';

/** @import { ViewState } from '../app/view_state.js' */
/** @import { Profile } from '../data/profile' */

/**
 * @param {ViewState} state
 * @param {Profile} profile
 * @param {(step: number) => void} nextMatch
 */
export function flameToolbar(state, profile, nextMatch) {
  const search = searchBox('Search frames', (text) => state.adjust({ search: text }));
  search.addEventListener('keydown', (event) => event.key === 'Enter' && nextMatch(event.shiftKey ? -1 : 1));

  const colour = el(
    'select',
    { 'aria-label': 'Colour', onchange: () => state.adjust({ colour: colour.value }) },
    [...(profile.isDiff ? ['change'] : []), 'cause', 'pipe', 'binary'].map((value) =>
      el('option', { value }, `Colour by ${value}`),
    ),
  );
  const view = segmented(
    'Stalls are shown',
    [
      ['', 'Where it waited', 'Each stall is on the instruction that could not issue'],
      [
        'cause',
        'What it waited for',
        'Each stall is moved to the instruction that caused it. Needs the binary.',
      ],
    ],
    (value) => state.go({ view: value, zoom: [] }),
  );
  const measure = segmented(
    'Widths show',
    profile.isDiff
      ? [
          ['', 'After'],
          ['base', 'Before', 'Widths from the earlier profile, to see what went away'],
        ]
      : [
          ['', 'All samples'],
          ['idle', 'Not issued', 'Only stalls that no other warp hid: the scheduler sat idle'],
        ],
    (value) => state.adjust({ measure: value }),
  );
  const invert = el('input', {
    type: 'checkbox',
    onchange: () => state.go({ invert: invert.checked ? '1' : '', zoom: [] }),
  });

  return {
    element: el(
      'div',
      'toolbar',
      search,
      view.element,
      measure.element,
      colour,
      el('label', { class: 'check', title: 'Leaves first' }, invert, 'Invert'),
    ),
    /** @param {{scheme: string, hasStalls: boolean, hasNotIssued: boolean}} graph */
    show({ scheme, hasStalls, hasNotIssued }) {
      const { current } = state;
      if (search.value !== current.search) search.value = current.search;
      colour.value = scheme;
      invert.checked = Boolean(current.invert);
      view.show(current.view);
      view.element.hidden = !profile.hasCauseView || !hasStalls;
      measure.show(current.measure);
      measure.element.hidden = !profile.isDiff && !hasNotIssued && !current.measure;
    },
  };
}
