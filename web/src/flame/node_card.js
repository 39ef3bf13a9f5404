// Everything known about one node, for the tooltip and for the panel under the graph.

import { annotationCard } from '../ui/annotation_card.js';
import { mix, partsOf, swatch } from '../ui/bars.js';
import { el, facts } from '../ui/dom.js';
import { amount, hex, num, percent, place, ratio, unitOf, words } from '../ui/format.js';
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
  const { annotations = [] } = tree.graph;
  const unit = unitOf(tree.graph);
  const all = num(tree.nodes[ROOT].total);
  const total = num(node.total);
  const weight = (/** @type {number} */ value) => `${percent(ratio(value, all))} · ${amount(value, unit)}`;
  const children = tree.childrenOf(index);
  const stalls = [...(node.kind === 'instruction' ? children : [])]
    .map((child) => tree.nodes[child])
    .filter(({ kind }) => kind === 'stall');
  const summary = el(
    'section',
    'node',
    el('h3', 'name', index === ROOT ? 'The whole profile' : node.name),
    facts([
      ['Before', isDiff && percent(ratio(num(node.baseTotal), num(tree.nodes[ROOT].baseTotal)))],
      [isDiff ? 'After' : 'Total', weight(total)],
      ['Self', children.length > 0 && node.self && weight(num(node.self))],
      ['Not issued', num(node.notIssued) && `${percent(ratio(num(node.notIssued), total))} of these`],
      ['Likely cause', node.cause && el('span', '', swatch(causeColour(node.cause)), words(node.cause))],
      ['Source', place(node)],
      ['PC', node.pc !== undefined && hex(node.pc)],
      ['Binary', node.kind !== 'instruction' && node.binary],
    ]),
    mix(partsOf(Object.fromEntries(stalls.map((stall) => [stall.name, num(stall.total)]))), 3),
    footer,
  );
  return el(
    'div',
    'node-card',
    summary,
    (node.annotations ?? []).map((at) => annotationCard(annotations[at])),
  );
}
