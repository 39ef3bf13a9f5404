// One finding: the cause, the evidence, the place and what to try.

import { swatch } from '../ui/bars.js';
import { button } from '../ui/controls.js';
import { el, externalLink } from '../ui/dom.js';
import { num, percent, place, words } from '../ui/format.js';
import { causeColour } from '../ui/palette.js';

/** @import { Finding } from '../data/messages' */

const SMALLEST_GAIN = 1.05;

/** @param {Finding} finding */
export const causeTag = ({ cause = '', share }) =>
  el('span', 'tag', swatch(causeColour(cause)), words(cause), el('b', '', percent(num(share))));

/** @param {Finding} finding */
export const gainTag = ({ speedup = 0 }) =>
  speedup >= SMALLEST_GAIN &&
  el(
    'span',
    { class: 'gain', title: 'An upper bound: the gain if this cause went away and nothing took its place' },
    `at most ${speedup.toFixed(speedup < 10 ? 1 : 0)}× faster`,
  );

/**
 * @param {Finding} finding
 * @param {{open: boolean, showCode?: () => void}} options
 */
export function findingCard(finding, { open, showCode }) {
  const where = place(finding);
  return el(
    'details',
    { class: 'finding', open },
    el(
      'summary',
      '',
      causeTag(finding),
      el('span', 'verdict', finding.summary),
      el(
        'span',
        'row',
        gainTag(finding),
        finding.uncertain &&
          el(
            'span',
            { class: 'gain', title: 'Judged from labels alone, without the binary or PCs' },
            'less certain',
          ),
      ),
    ),
    el(
      'div',
      'columns',
      finding.evidence && el('div', '', el('h3', 'label', 'Evidence'), el('p', '', finding.evidence)),
      finding.advice && el('div', '', el('h3', 'label', 'What to try'), el('p', '', finding.advice)),
    ),
    el(
      'p',
      'row',
      showCode && button(where ? `Show ${where}` : 'Show the instructions', showCode, 'small'),
      externalLink(finding.url, 'Read more'),
    ),
  );
}
