// A flame graph laid out for drawing: flat arrays, with each node's children together and widest first.

import { shortKey } from '../data/keys.js';
import { num } from '../ui/format.js';

/** @import { FlameNode, Graph } from '../data/messages' */
/** @typedef {'total' | 'notIssued' | 'baseTotal'} Measure */

export const ROOT = 0;

/**
 * How a node is named in a zoom path, here and by the server.
 * @param {FlameNode} node
 */
export const keyOf = ({ name = '', pc }) => (pc === undefined ? name : `${name}@${pc}`);

export class Tree {
  /**
   * @param {Graph} graph
   * @param {Measure} measure What the widths show.
   */
  constructor(graph, measure) {
    this.graph = graph;
    this.measure = measure;
    this.nodes = graph.nodes?.length ? graph.nodes : [{ kind: 'root' }];
    const count = this.nodes.length;
    this.parent = new Uint32Array(count);
    this.depth = new Uint32Array(count);
    /** Signed. */
    this.value = new Float64Array(count);
    /** Negative values take room too, so this can exceed the value. */
    this.width = new Float64Array(count);
    this.left = new Float64Array(count);
    /** The width of the folded nodes at or below each node. */
    this.folded = new Float64Array(count);
    /** The number of rows below each node. */
    this.rowsBelow = new Uint32Array(count);
    /** Node n's children are `children` from firstChild[n] up to firstChild[n + 1]. */
    this.firstChild = new Uint32Array(count + 1);
    this.children = new Uint32Array(count - 1);
    this.#link();
    this.#sumWidths();
    this.#placeChildren();
  }

  #link() {
    const { nodes, parent, depth, value, firstChild, children, measure } = this;
    value[ROOT] = num(nodes[ROOT][measure]);
    for (let node = 1; node < nodes.length; node++) {
      parent[node] = nodes[node].parent ?? ROOT;
      depth[node] = depth[parent[node]] + 1;
      value[node] = num(nodes[node][measure]);
      firstChild[parent[node] + 1]++;
    }
    for (let node = 0; node < nodes.length; node++) firstChild[node + 1] += firstChild[node];
    const free = firstChild.slice();
    for (let node = 1; node < nodes.length; node++) children[free[parent[node]]++] = node;
  }

  #sumWidths() {
    const { nodes, parent, value, width, folded, rowsBelow } = this;
    const own = value.slice();
    for (let node = nodes.length - 1; node >= ROOT; node--) {
      width[node] += Math.abs(own[node]);
      if (nodes[node].kind === 'other') folded[node] = width[node];
      if (node === ROOT || width[node] === 0) continue;
      const above = parent[node];
      own[above] -= value[node];
      width[above] += width[node];
      folded[above] += folded[node];
      rowsBelow[above] = Math.max(rowsBelow[above], rowsBelow[node] + 1);
    }
  }

  #placeChildren() {
    const { nodes, width, left, firstChild, children } = this;
    const widestFirst = (/** @type {number} */ a, /** @type {number} */ b) => width[b] - width[a] || a - b;
    for (let node = 0; node < nodes.length; node++) {
      const end = firstChild[node + 1];
      if (end - firstChild[node] > 1) this.childrenOf(node).sort(widestFirst);
      for (let slot = firstChild[node], x = left[node]; slot < end; x += width[children[slot++]]) {
        left[children[slot]] = x;
      }
    }
  }

  /** @param {number} node */
  childrenOf(node) {
    return this.children.subarray(this.firstChild[node], this.firstChild[node + 1]);
  }

  /**
   * From below the root down to the node.
   * @param {number} node
   */
  pathTo(node) {
    const path = [];
    for (let step = node; step !== ROOT; step = this.parent[step]) path.push(step);
    return path.reverse();
  }

  /** @param {number} node */
  keysTo(node) {
    return this.pathTo(node).map((step) => shortKey(keyOf(this.nodes[step])));
  }

  /**
   * The node at the end of a path, or as far along it as this tree goes.
   * @param {string[]} keys
   */
  follow(keys) {
    let node = ROOT;
    for (const key of keys) {
      const next = this.childrenOf(node).find(
        (child) => this.width[child] > 0 && shortKey(keyOf(this.nodes[child])) === key,
      );
      if (next === undefined) break;
      node = next;
    }
    return node;
  }

  /**
   * @param {number} x In the units of `left`.
   * @param {number} row
   */
  nodeAt(x, row) {
    /** @type {number | undefined} */
    let node = ROOT;
    while (node !== undefined && this.depth[node] < row) {
      node = this.childAt(node, x);
    }
    return node;
  }

  /**
   * @param {number} node
   * @param {number} x In the units of `left`.
   */
  childAt(node, x) {
    const { firstChild, children, left, width } = this;
    const end = firstChild[node + 1];
    let low = firstChild[node];
    for (let high = end; low < high;) {
      const middle = (low + high) >>> 1;
      if (x < left[children[middle]] + width[children[middle]]) high = middle;
      else low = middle + 1;
    }
    return low < end ? children[low] : undefined;
  }

  /**
   * The nearest node of a kind, going up from this one.
   * @param {number} node
   * @param {string} kind
   */
  enclosing(node, kind) {
    const found = this.pathTo(node)
      .reverse()
      .find((step) => this.nodes[step].kind === kind);
    return found === undefined ? undefined : this.nodes[found];
  }
}
