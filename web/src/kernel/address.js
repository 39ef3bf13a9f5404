// How the address names a kernel: by name, so that a link outlives a change of rank. Two builds of one kernel
// share a name, and `nth` tells them apart.

import { shortKey } from '../data/keys.js';

/** @import { State } from '../app/view_state.js' */
/** @import { Kernel } from '../data/messages' */

/**
 * @param {Kernel[]} kernels
 * @returns {Partial<State>[]}
 */
export function kernelLinks(kernels) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return kernels.map(({ name = '' }) => {
    const nth = seen.get(name) ?? 0;
    seen.set(name, nth + 1);
    return { tab: 'kernel', kernel: shortKey(name), nth: nth > 0 ? `${nth}` : '' };
  });
}

/**
 * The heaviest kernel if the address names none; -1 if it names one that is not there.
 * @param {Kernel[]} kernels
 * @param {State} state
 */
export function kernelIndex(kernels, { kernel, nth }) {
  const named = [...kernels.keys()].filter((index) => shortKey(kernels[index].name ?? '') === kernel);
  return named[Number(nth)] ?? named[0] ?? (kernel ? -1 : 0);
}
