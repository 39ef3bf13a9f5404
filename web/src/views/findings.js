// The view that a profile opens on: its kernels by weight, each with its stall mix and its top finding.

import { kernelLinks } from '../kernel/address.js';
import { causeTag, gainTag } from '../kernel/finding_card.js';
import { mix, partsOf } from '../ui/bars.js';
import { searchBox } from '../ui/controls.js';
import { el } from '../ui/dom.js';
import { amount, counted, num, percent } from '../ui/format.js';
import { kernelName } from '../ui/kernel_name.js';
import { fillWhenLoaded } from '../ui/loading.js';
import { longList } from '../ui/long_list.js';
import { empty, warningList } from '../ui/notices.js';
import { FlameView } from './flame.js';

/** @import { Context, View } from '../app/context' */
/** @import { Kernel, Report } from '../data/messages' */

const FEWEST_TO_FILTER = 8;

/**
 * @param {Kernel} kernel
 * @param {string} href
 * @param {string} [unit]
 */
function kernelRow(kernel, href, unit) {
  const [finding, ...others] = kernel.findings ?? [];
  return el(
    'li',
    'kernel-row',
    el(
      'div',
      'weight',
      el('b', '', percent(num(kernel.share))),
      el('span', '', amount(num(kernel.total), unit)),
      kernel.timeNs &&
        num(kernel.total) !== num(kernel.timeNs) &&
        el('span', '', `ran ${amount(num(kernel.timeNs), 'nanoseconds')}`),
    ),
    el(
      'div',
      'story',
      kernelName('h3', kernel.name ?? '', href),
      el(
        'p',
        finding ? 'verdict' : 'verdict quiet',
        finding?.summary ?? kernel.notes?.[0] ?? 'Nothing stands out.',
      ),
      finding &&
        el(
          'p',
          'row',
          causeTag(finding),
          gainTag(finding),
          el(
            'span',
            'more',
            others.length > 0
              ? `Evidence, and ${counted(others.length, 'more finding')}`
              : 'See the evidence',
          ),
        ),
    ),
    mix(partsOf(kernel.stalls), 3),
  );
}

/**
 * @param {Context} context
 * @param {Report} report
 */
function kernelList({ state, controlFor }, { kernels = [], warnings, unit, total }) {
  if (kernels.length === 0) {
    return [warningList(warnings), empty('No GPU kernels in this profile', 'Findings need GPU samples.')];
  }
  const links = kernelLinks(kernels);
  const list = longList('kernels', 'kernel', (/** @type {number} */ index) =>
    kernelRow(kernels[index], state.hrefTo(links[index]), unit),
  );
  const filter = (/** @type {string} */ text) =>
    list.show(
      [...kernels.keys()].filter(
        (index) => kernels[index].name?.toLowerCase().includes(text.toLowerCase()) ?? !text,
      ),
    );
  filter('');
  const gpus = [...new Set(kernels.map((kernel) => kernel.gpu).filter(Boolean))];
  return [
    el(
      'div',
      'heading',
      el('h1', '', counted(kernels.length, 'kernel')),
      el(
        'p',
        'quiet',
        [num(total) && amount(num(total), unit), gpus.join(', ')].filter(Boolean).join(' on '),
      ),
      kernels.length >= FEWEST_TO_FILTER && searchBox('Filter kernels', filter),
    ),
    warningList(warnings, controlFor),
    list.element,
  ];
}

/**
 * @param {Context} context
 * @returns {View}
 */
export function findingsView(context) {
  const { profile } = context;
  const flame = profile.hasGraph && !profile.isDiff ? new FlameView(context, { embedded: true }) : undefined;
  const findings = el('section', 'stack');
  // A large profile's report takes longer than its graph, so the graph goes first and has the server to itself.
  const load = async () => {
    await flame?.ready();
    return profile.report();
  };
  fillWhenLoaded(findings, 'Finding the causes…', load, (report) => {
    flame?.update();
    return kernelList(context, report);
  });
  return {
    element: el('div', 'page stack loose', findings, flame?.element),
    update: () => flame?.update(),
    onKey: (key) => flame?.onKey(key) ?? false,
    dispose: () => flame?.dispose(),
  };
}
