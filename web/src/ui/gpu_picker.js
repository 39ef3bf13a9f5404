// Chooses the GPU whose latencies are shown.

import { el } from './dom.js';

/** @import { ViewState } from '../app/view_state.js' */
/** @import { Glossary } from '../data/profile' */

/**
 * @param {ViewState} state
 * @param {Glossary} glossary
 * @param {string} whenUnset
 */
export function gpuPicker(state, glossary, whenUnset = 'GPU: automatic') {
  const chosen = state.current.gpu;
  const select = el(
    'select',
    { 'aria-label': 'GPU', class: 'gpu', onchange: () => state.go({ gpu: select.value }) },
    el('option', { value: '' }, whenUnset),
  );
  glossary
    .gpus()
    .catch(() => [])
    .then((gpus) => {
      for (const vendor of new Set(gpus.map((gpu) => gpu.vendor))) {
        const options = gpus
          .filter((gpu) => gpu.vendor === vendor)
          .map(({ name, target }) =>
            el('option', { value: name }, !target || name === target ? name : `${name} (${target})`),
          );
        select.append(el('optgroup', { label: vendor }, options));
      }
      if (chosen && !gpus.some((gpu) => gpu.name === chosen))
        select.append(el('option', { value: chosen }, chosen));
      select.value = chosen;
    });
  return select;
}
