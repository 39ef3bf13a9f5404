// Puts a graph's leaves at the root. The server does this before it folds; an offline file does it here.

import { num } from '../ui/format.js';
import { keyOf, ROOT } from './tree.js';

/** @import { FlameNode, Graph } from '../data/messages' */

const MEASURES = /** @type {const} */ (['total', 'notIssued', 'baseTotal']);
// Inverting repeats every stack, so its size is the graph's times its depth.
const DEEPEST = 128;
/** @type {FlameNode} */
const CUT = { name: '(other)', kind: 'other' };

/**
 * Each node's value without its children's.
 * @param {FlameNode[]} nodes
 * @param {typeof MEASURES[number]} measure
 */
function ownValues(nodes, measure) {
  const own = Float64Array.from(nodes, (node) => num(node[measure]));
  for (let node = 1; node < nodes.length; node++)
    own[nodes[node].parent ?? ROOT] -= num(nodes[node][measure]);
  return own;
}

/**
 * @param {Graph} graph
 * @returns {Graph}
 */
export function inverted(graph) {
  const nodes = graph.nodes ?? [];
  if (nodes.length === 0) return graph;
  const own = MEASURES.map((measure) => ownValues(nodes, measure));
  const frames = [
    { node: nodes[ROOT], parent: ROOT, sums: MEASURES.map((measure) => num(nodes[ROOT][measure])) },
  ];
  /** @type {Map<string, number>} */
  const frameAt = new Map();

  for (let leaf = 1; leaf < nodes.length; leaf++) {
    if (own.every((values) => values[leaf] === 0)) continue;
    let parent = ROOT;
    for (let step = leaf, depth = 0; step !== ROOT && depth <= DEEPEST; step = nodes[step].parent ?? ROOT) {
      const node = depth++ < DEEPEST ? nodes[step] : CUT;
      const key = `${parent} ${node.kind} ${keyOf(node)}`;
      const frame = frameAt.get(key) ?? frames.push({ node, parent, sums: [0, 0, 0] }) - 1;
      frameAt.set(key, frame);
      own.forEach((values, measure) => (frames[frame].sums[measure] += values[leaf]));
      parent = frame;
    }
  }
  return {
    ...graph,
    nodes: frames.map(({ node, parent, sums: [total, notIssued, baseTotal] }) => ({
      ...node,
      parent,
      self: undefined,
      total: `${total}`,
      notIssued: `${notIssued}`,
      baseTotal: `${baseTotal}`,
    })),
  };
}
