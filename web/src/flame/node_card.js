// Everything known about one node, for the tooltip and for the panel under the graph.

import { annotationCard } from '../ui/annotation_card.js';
import { swatch } from '../ui/bars.js';
import { el, facts } from '../ui/dom.js';
import { amount, baseName, hex, num, percent, place, ratio, words } from '../ui/format.js';
import { causeColour } from '../ui/palette.js';
import { ROOT } from './tree.js';

/** @import { Child } from '../ui/dom.js' */
/** @import { Tree } from './tree.js' */

/**
 * @param {Tree} tree
 * @param {number} index
 * @param {{isDiff: boolean, footer?: Child}} options
 */
export function nodeCard(tree, index, { isDiff, footer }) {
  const node = tree.nodes[index];
  const { annotations = [], unit } = tree.graph;
  const all = num(tree.nodes[ROOT].total);
  const total = num(node.total);
  const weight = (/** @type {number} */ value) => `${percent(ratio(value, all))} · ${amount(value, unit)}`;
  const hasChildren = tree.childrenOf(index).length > 0;
  const summary = el(
    'section',
    'node',
    el('h3', 'name', index === ROOT ? 'The whole profile' : node.name),
    facts([
      ['Before', isDiff && percent(ratio(num(node.baseTotal), num(tree.nodes[ROOT].baseTotal)))],
      [isDiff ? 'After' : 'Total', weight(total)],
      ['Self', hasChildren && node.self && weight(num(node.self))],
      ['Not issued', num(node.notIssued) && `${percent(ratio(num(node.notIssued), total))} of these`],
      ['Likely cause', node.cause && el('span', '', swatch(causeColour(node.cause)), words(node.cause))],
      ['Source', place(node)],
      ['PC', node.pc !== undefined && hex(node.pc)],
      ['Binary', node.binary && baseName(node.binary)],
    ]),
    footer,
  );
  return el(
    'div',
    'node-card',
    summary,
    (node.annotations ?? []).map((at) => annotationCard(annotations[at])),
  );
}
