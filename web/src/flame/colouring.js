// Gives every node a colour, and says what the colours mean.

import { baseName, num, ratio, words } from '../ui/format.js';
import { causeColour, DIVERGING, HUES, pipeColour, RANKED_HUES } from '../ui/palette.js';
import { ROOT } from './tree.js';

/** @import { Tree } from './tree.js' */
/**
 * @typedef {object} Colouring
 * @property {Uint8Array} slots For each node: PLAIN, FOLDED, or FIRST_HUE plus an index into `legend`.
 * @property {{name: string, colour: string, share?: number}[]} legend
 */

export const PLAIN = 0;
export const FOLDED = 1;
/** A search match that has no hue of its own. */
export const MATCH = 2;
export const FIRST_HUE = 3;

const GPU_KINDS = new Set(['kernel', 'inlined', 'instruction', 'stall']);
const NAMES_PER_HUE = 3;

/**
 * Hands out one slot to each colour, and collects the names that have it.
 * @param {(name: string) => string} colourOf
 */
function slotsByColour(colourOf) {
  /** @type {{colour: string, names: string[]}[]} */
  const hues = [];
  /** @type {Map<string, number>} */
  const known = new Map();
  const slotOf = (/** @type {string} */ name) => {
    let slot = known.get(name);
    if (slot === undefined) {
      const colour = colourOf(name);
      const hue = hues.find((other) => other.colour === colour) ?? hues[hues.push({ colour, names: [] }) - 1];
      hue.names.push(name);
      slot = FIRST_HUE + hues.indexOf(hue);
      known.set(name, slot);
    }
    return slot;
  };
  return { hues, slotOf };
}

/** @param {string[]} names */
const listed = (names) =>
  names.slice(0, NAMES_PER_HUE).join(', ') + (names.length > NAMES_PER_HUE ? ', …' : '');

/**
 * Colours the nodes that name a class. Nodes below them follow, and GPU frames above take the largest class.
 * @param {Tree} tree
 * @param {(node: number) => string | undefined} classOf
 * @param {(name: string) => string} colourOf
 * @param {(name: string) => string} label
 * @returns {Colouring}
 */
function byClass(tree, classOf, colourOf, label) {
  const { nodes, parent, width } = tree;
  const { hues, slotOf } = slotsByColour(colourOf);
  const slots = new Uint8Array(nodes.length);
  for (let node = 1; node < nodes.length; node++) {
    const name = width[node] > 0 && classOf(node);
    slots[node] = name ? slotOf(name) : slots[parent[node]];
  }

  const count = hues.length;
  const weights = new Float64Array(nodes.length * count);
  for (let node = nodes.length - 1; node > ROOT; node--) {
    const above = parent[node];
    if (slots[node] !== PLAIN) {
      if (slots[above] === PLAIN) weights[above * count + slots[node] - FIRST_HUE] += width[node];
      continue;
    }
    const isGpuFrame = GPU_KINDS.has(nodes[node].kind ?? '');
    for (let hue = 0, largest = 0; hue < count; hue++) {
      const weight = weights[node * count + hue];
      weights[above * count + hue] += weight;
      if (isGpuFrame && weight > largest) [largest, slots[node]] = [weight, FIRST_HUE + hue];
    }
  }
  // Folded nodes hide their classes, and shares of the rest would mislead.
  const exact = tree.folded[ROOT] < 0.005 * width[ROOT];
  const legend = hues.map(({ colour, names }, hue) => ({
    colour,
    name: listed(names.map(label)),
    share: exact ? ratio(weights[hue], width[ROOT]) : undefined,
  }));
  return { slots, legend };
}

/** @param {Tree} tree */
function byCause(tree) {
  const causeOf = (/** @type {number} */ node) =>
    tree.nodes[node].cause ?? (tree.nodes[node].kind === 'stall' ? 'not_stalled_or_unexplained' : undefined);
  return byClass(tree, causeOf, causeColour, words);
}

/** @param {Tree} tree */
function byPipe(tree) {
  const units = (tree.graph.annotations ?? []).map((annotation) => annotation.timing?.unit);
  const pipeOf = (/** @type {number} */ node) => {
    const { kind, annotations = [] } = tree.nodes[node];
    return kind === 'instruction' ? annotations.map((index) => units[index]).find(Boolean) : undefined;
  };
  return byClass(tree, pipeOf, pipeColour, (name) => name);
}

/**
 * @param {Tree} tree
 * @returns {Colouring}
 */
function byBinary({ nodes, parent, width }) {
  /** @type {(string | undefined)[]} */
  const binaries = [undefined];
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (let node = 1; node < nodes.length; node++) {
    const { binary, kind = '' } = nodes[node];
    binaries[node] =
      binary ?? (kind !== 'kernel' && GPU_KINDS.has(kind) ? binaries[parent[node]] : undefined);
    if (binary) weights.set(binary, (weights.get(binary) ?? 0) + width[node]);
  }
  const ranked = [...weights]
    .sort((a, b) => b[1] - a[1])
    .slice(0, RANKED_HUES.length)
    .map(([name]) => name);
  const legend = ranked.map((name, rank) => ({ name: baseName(name), colour: RANKED_HUES[rank] }));
  if (weights.size > ranked.length) legend.push({ name: 'Other binaries', colour: HUES.grey });
  const slots = Uint8Array.from(binaries, (binary) => {
    if (!binary) return PLAIN;
    const rank = ranked.indexOf(binary);
    return FIRST_HUE + (rank < 0 ? ranked.length : rank);
  });
  return { slots, legend };
}

/**
 * @param {Tree} tree
 * @returns {Colouring}
 */
function byChange({ nodes }) {
  const slots = Uint8Array.from(nodes, ({ total, baseTotal }) => {
    const [before, after] = [num(baseTotal), num(total)];
    const change = ratio(after - before, Math.max(Math.abs(before), Math.abs(after)));
    const step = Number(Math.abs(change) > 0.1) + Number(Math.abs(change) >= 0.5);
    return FIRST_HUE + 2 + Math.sign(change) * step;
  });
  const names = ['Share halved or gone', 'Smaller', 'Within a tenth', 'Larger', 'Share doubled or new'];
  return { slots, legend: names.map((name, step) => ({ name, colour: DIVERGING[step] })) };
}

const SCHEMES = new Map([
  ['cause', byCause],
  ['pipe', byPipe],
  ['binary', byBinary],
  ['change', byChange],
]);

/**
 * @param {Tree} tree
 * @param {string} scheme
 */
export function colouringOf(tree, scheme) {
  const colouring = (SCHEMES.get(scheme) ?? byCause)(tree);
  tree.nodes.forEach((node, index) => {
    if (node.kind === 'other') colouring.slots[index] = FOLDED;
  });
  return colouring;
}
