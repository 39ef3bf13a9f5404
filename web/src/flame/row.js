// The frames of one depth that get pixels, from left to right.

/** @import { Viewport } from './painter.js' */
/** @import { Tree } from './tree.js' */

/** In pixels. Where frames are narrower, the one under each such span stands for them. */
export const NARROWEST = 2;

export class Row {
  count = 0;

  /** @param {number} width In pixels. */
  constructor(width) {
    this.width = width;
    this.nodes = new Int32Array(width);
    this.lefts = new Int32Array(width);
    this.rights = new Int32Array(width);
  }

  /**
   * @param {number} node
   * @param {number} left
   * @param {number} right
   */
  add(node, left, right) {
    this.nodes[this.count] = node;
    this.lefts[this.count] = left;
    this.rights[this.count++] = right;
  }

  /**
   * @param {Row} above
   * @param {Tree} tree
   * @param {Viewport} viewport
   */
  takeChildrenOf({ nodes, lefts, rights, count }, tree, { left, width }) {
    const scale = this.width / width;
    this.count = 0;
    for (let at = 0; at < count; at++) {
      for (let x = lefts[at]; x < rights[at]; x = this.rights[this.count - 1]) {
        const child = tree.childAt(nodes[at], left + (x + 0.5) / scale);
        if (child === undefined) break;
        const right = Math.round((tree.left[child] + tree.width[child] - left) * scale);
        this.add(child, x, Math.min(rights[at], Math.max(x + NARROWEST, right)));
      }
    }
  }
}
