// Turns a graph and the view's settings into what is drawn, and repeats no work while the reader zooms.

import { colouringOf } from './colouring.js';
import { Tree } from './tree.js';

/** @import { State } from '../app/view_state.js' */
/** @import { Graph } from '../data/messages' */
/** @import { Colouring } from './colouring.js' */

/** @param {Graph} graph */
function analyse({ nodes = [] }) {
  return {
    isGpu: nodes.some(({ kind }) => kind === 'kernel' || kind === 'instruction' || kind === 'stall'),
    hasStalls: nodes.some(({ kind }) => kind === 'stall'),
    /** @type {Map<string, Tree>} */
    trees: new Map(),
    /** @type {Map<string, Colouring>} */
    colourings: new Map(),
  };
}

/** @type {WeakMap<Graph, ReturnType<typeof analyse>>} */
const known = new WeakMap();

/**
 * @param {Graph} graph
 * @param {State} state
 * @param {boolean} isDiff
 */
export function sceneOf(graph, state, isDiff) {
  const analysis = known.get(graph) ?? analyse(graph);
  known.set(graph, analysis);
  const { isGpu, hasStalls, trees, colourings } = analysis;

  const measure = !state.measure ? 'total' : isDiff ? 'baseTotal' : 'notIssued';
  const tree = trees.get(measure) ?? new Tree(graph, measure);
  trees.set(measure, tree);

  const scheme = state.colour || (isDiff ? 'change' : hasStalls ? 'cause' : isGpu ? 'pipe' : 'binary');
  const colouring = colourings.get(measure + scheme) ?? colouringOf(tree, scheme);
  colourings.set(measure + scheme, colouring);
  return { tree, colouring, scheme, hasStalls, hasNotIssued: Boolean(tree.nodes[0].notIssued) };
}
