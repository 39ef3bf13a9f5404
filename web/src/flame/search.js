// Finds nodes by name, source file or cause.

import { ROOT } from './tree.js';

/** @import { Tree } from './tree.js' */
/** @typedef {ReturnType<typeof search>} Matches */

/**
 * @param {Tree} tree
 * @param {string} text Plain text, in any case: C++ names are full of what a pattern would misread.
 * @param {number} within Only this node's subtree is counted.
 */
export function search({ nodes, parent, width }, text, within) {
  const wanted = text.toLowerCase();
  /** @type {Map<string, boolean>} */
  const verdicts = new Map();
  const holds = (/** @type {string | undefined} */ name) => {
    if (name === undefined) return false;
    if (!verdicts.has(name)) verdicts.set(name, name.toLowerCase().includes(wanted));
    return verdicts.get(name);
  };

  const matched = new Uint8Array(nodes.length);
  const inside = new Uint8Array(nodes.length);
  const covered = new Uint8Array(nodes.length);
  /** @type {number[]} */
  const found = [];
  let weight = 0;
  inside[within] = 1;
  for (let node = ROOT + 1; node < nodes.length; node++) {
    const { name, file, cause } = nodes[node];
    inside[node] |= inside[parent[node]];
    covered[node] = covered[parent[node]];
    matched[node] = Number(width[node] > 0 && (holds(name) || holds(file) || holds(cause)));
    if (!matched[node] || !inside[node]) continue;
    found.push(node);
    if (!covered[node]) weight += width[node]; // A match below a match adds nothing.
    covered[node] = 1;
  }
  return { matched, found: found.sort((a, b) => width[b] - width[a]), weight };
}
