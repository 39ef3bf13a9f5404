// Sampled figures beside simulated ones. Each row says which it is, since only the samples were measured.

import { legend, partsOf, stackedBar } from '../ui/bars.js';
import { el, table } from '../ui/dom.js';
import { hex, num, percent, rounded, words } from '../ui/format.js';

/** @import { Kernel, Simulation } from '../data/messages' */
/** @import { Part } from '../ui/bars.js' */

/** @param {number | undefined} value */
const figure = (value) => (value ? rounded(value) : 'unknown');

/**
 * @param {Kernel} kernel
 * @param {Simulation} simulation
 */
export function simulationSection(kernel, simulation) {
  const { predicted, fitted, loops = [], whatIfs = [] } = simulation;
  const sampled = partsOf(kernel.stalls);
  /** @type {Map<string, Part>} */
  const drawn = new Map();
  // All bars keep the sampled order, so that the eye can compare them.
  const rank = (/** @type {Part} */ part) =>
    sampled.findIndex(({ name }) => name === part.name) + 1 || Infinity;
  const bar = (/** @type {Record<string, string | number> | undefined} */ stalls) => {
    const parts = partsOf(stalls).sort((a, b) => rank(a) - rank(b) || 0);
    for (const part of parts) if (part.share >= 0.05) drawn.set(part.name, part);
    return stackedBar(parts);
  };
  const kind = (/** @type {string} */ name, /** @type {string} */ title) => el('span', { title }, name);
  const measured = () => kind('Sampled', 'From the profile');
  const prediction = () =>
    kind('Simulated', 'Predicted from the code, the warp count and how often each block ran');

  const rows = [
    ['Whole kernel', measured(), figure(kernel.cyclesPerIssue), bar(kernel.stalls), ''],
    ...(predicted
      ? [
          [
            '',
            prediction(),
            figure(predicted.cyclesPerIssue),
            bar(predicted.stalls),
            percent(num(simulation.predictedOverlap)),
          ],
        ]
      : []),
    ...(fitted
      ? [
          [
            '',
            kind('Simulated, fitted', 'With its memory parameters fitted to the samples'),
            figure(fitted.cyclesPerIssue),
            bar(fitted.stalls),
            percent(num(simulation.fittedOverlap)),
          ],
        ]
      : []),
    ...loops.flatMap((loop) => [
      [
        `Loop ${hex(loop.firstPc)}–${hex(loop.lastPc)} (${percent(num(loop.share))})`,
        measured(),
        figure(loop.sampledCyclesPerIssue),
        bar(loop.sampledStalls),
        '',
      ],
      ['', prediction(), figure(loop.simulatedCyclesPerIssue), bar(loop.simulatedStalls), ''],
    ]),
  ];
  return el(
    'section',
    'stack simulation',
    el(
      'div',
      'heading',
      el('h2', '', 'Sampled and simulated'),
      predicted?.warps &&
        el(
          'p',
          'quiet',
          `The model runs ${rounded(predicted.warps)} ${predicted.warps === 1 ? 'warp' : 'warps'} per scheduler (${predicted.warpsSource ?? 'assumed'}).`,
        ),
    ),
    table(['', '', 'Cycles per issue', 'Stall mix', 'Agreement'], rows),
    legend([...drawn.values()].map(({ name, colour }) => ({ name, colour }))),
    whatIfs.length > 0 &&
      el(
        'div',
        'what-ifs',
        table(
          ['What if (fitted model)', 'Speed-up', 'Then limited by'],
          whatIfs.map(({ change = '', speedup, limiter = '' }) => [
            words(change),
            `${num(speedup).toFixed(2)}×`,
            words(limiter),
          ]),
        ),
      ),
  );
}
