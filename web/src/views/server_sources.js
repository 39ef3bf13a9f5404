// Pickers for the profiles that a server can fetch by itself: spooled windows and Parca queries.

import { el } from '../ui/dom.js';
import { amount, num } from '../ui/format.js';
import { fillWhenLoaded } from '../ui/loading.js';

/** @import { ViewState } from '../app/view_state.js' */
/** @import { Api } from '../data/api.js' */
/** @import { SpooledWindow } from '../data/messages' */

const GPU_SAMPLES = 'parca_agent:gpu_pcsample:count:gpu_pcsample:nanoseconds:delta{}';
/** @type {[string, number][]} */
const RANGES = [
  ['Last 15 minutes', 15],
  ['Last hour', 60],
  ['Last 6 hours', 360],
  ['Last 24 hours', 1440],
];
const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/**
 * @param {() => void} action
 * @param {Node[]} content
 */
function form(action, ...content) {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    action();
  };
  return el('form', { class: 'stack', onsubmit }, content);
}

/** @param {ViewState} state */
export function parcaForm(state) {
  const query = el('input', {
    value: GPU_SAMPLES,
    required: true,
    spellcheck: 'false',
    'aria-label': 'Selector',
  });
  const range = el(
    'select',
    { 'aria-label': 'Time range' },
    RANGES.map(([text, minutes]) => el('option', { value: minutes }, text)),
  );
  const run = () => {
    // Fixed times, so that every view, and whoever gets the link, sees the same samples.
    const now = Date.now();
    const [from, to] = [now - Number(range.value) * 60_000, now].map((time) => new Date(time).toISOString());
    state.open({ query: query.value.trim(), from, to });
  };
  return form(run, query, el('p', 'row', range, el('button', '', 'Run the query')));
}

/**
 * @param {ViewState} state
 * @param {Api} api
 */
export function spoolList(state, api) {
  const element = el('div');
  fillWhenLoaded(
    element,
    'Listing…',
    () => api.json('v1/windows'),
    (answer) => {
      /** @type {SpooledWindow[]} */
      const windows = (answer.windows ?? []).reverse();
      if (windows.length === 0)
        return el('p', '', "Nothing yet. Point parca-agent at this server's gRPC port.");
      const list = el(
        'select',
        { multiple: true, required: true, size: 5, 'aria-label': 'Windows' },
        windows.map(({ name, start, bytes }, index) =>
          el(
            'option',
            { value: name, selected: index === 0 },
            `${start ? timeFormat.format(new Date(start)) : name} · ${amount(num(bytes), 'bytes')}`,
          ),
        ),
      );
      const open = () => state.open({ window: [...list.selectedOptions].map((option) => option.value) });
      return form(
        open,
        list,
        el('p', 'row', el('button', '', 'Open'), el('span', 'quiet', 'Several are merged.')),
      );
    },
  );
  return element;
}
