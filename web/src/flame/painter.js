// Draws a tree on a canvas. The work follows the pixels, not the tree: at most one frame is visited
// for every two pixels of a row.

import { amount, hex, unitOf } from '../ui/format.js';
import { shortName } from '../ui/names.js';
import { HUES } from '../ui/palette.js';
import { FOLDED, MATCH, PLAIN } from './colouring.js';
import { NARROWEST, Row } from './row.js';
import { pixelOf, Strips } from './strips.js';
import { ROOT } from './tree.js';

/** @import { FlameNode } from '../data/messages' */
/** @import { Colouring } from './colouring.js' */
/** @import { Tree } from './tree.js' */
/** @typedef {{left: number, width: number, top: number}} Viewport In the tree's units; `top` in pixels. */
/**
 * @typedef {object} Scene
 * @property {Tree} tree
 * @property {Colouring} colouring
 * @property {Uint8Array} [matched] When searching: the rest are dimmed.
 */

export const ROW = 22;
const NARROWEST_LABELLED = 30;
const PADDING = 5;
const INK_ON_HUES = '#14181f';

/** @param {Tree} tree */
const rootLabel = ({ graph, value }) =>
  ['All', amount(value[ROOT], unitOf(graph)), graph.unit !== 'count' && graph.sampleType]
    .filter(Boolean)
    .join(' · ');

/** @param {FlameNode} node */
function labelOf({ kind, name = '', pc, line }) {
  if (kind !== 'instruction') return shortName(name);
  return [name, line && `line ${line}`, pc !== undefined && hex(pc)].filter(Boolean).join(' · ');
}

export class Painter {
  #canvas;
  #context;
  /** @type {WeakMap<FlameNode, string>} */
  #labels = new WeakMap();
  #theme = { plain: '', folded: '', ink: '', faint: '', accent: '', font: '' };
  #characterWidth = 7;
  #strips = new Strips(1, 1);
  width = 0;
  height = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  }

  /**
   * Also takes up the current theme.
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    const [canvas, context] = [this.#canvas, this.#context];
    [this.width, this.height] = [width, height];
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.height = `${height}px`;
    const style = getComputedStyle(canvas);
    const [plain, folded, ink, faint, accent, mono] = [
      'frame',
      'folded',
      'ink',
      'faint',
      'accent',
      'mono',
    ].map((name) => style.getPropertyValue(`--${name}`));
    this.#theme = { plain, folded, ink, faint, accent, font: `12px ${mono}` };
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = this.#theme.font;
    context.textBaseline = 'middle';
    context.imageSmoothingEnabled = false;
    this.#strips = new Strips(Math.max(1, width), Math.ceil(height / ROW) + 1);
    this.#characterWidth = context.measureText('m').width; // Monospaced, so no label needs measuring.
  }

  /**
   * @param {Scene} scene
   * @param {Viewport} viewport
   * @param {{hovered?: number, selected?: number}} marks
   */
  paint(scene, viewport, { hovered, selected }) {
    const context = this.#context;
    const { plain, folded, ink, accent } = this.#theme;
    const fills = [plain, folded, HUES.yellow, ...scene.colouring.legend.map(({ colour }) => colour)];
    context.clearRect(0, 0, this.width, this.height);
    const labelled = this.#boxes(scene, viewport, fills.map(pixelOf));
    for (const node of labelled) this.#label(scene, viewport, node);
    if (hovered !== undefined) this.#outline(scene.tree, viewport, hovered, ink, 1);
    if (selected !== undefined) this.#outline(scene.tree, viewport, selected, accent, 2);
  }

  /**
   * A node's box on the canvas, cut to its sides.
   * @param {Tree} tree
   * @param {Viewport} viewport
   * @param {number} node
   */
  boxOf({ left, width, depth }, viewport, node) {
    const scale = this.width / viewport.width;
    const x = Math.max(0, Math.round((left[node] - viewport.left) * scale));
    const end = Math.min(this.width, Math.round((left[node] + width[node] - viewport.left) * scale));
    return { x, y: depth[node] * ROW - Math.round(viewport.top), width: end - x };
  }

  /**
   * Returns the nodes with room for a label.
   * @param {Scene} scene
   * @param {Viewport} viewport
   * @param {number[]} pixels For each colour slot.
   */
  #boxes(scene, viewport, pixels) {
    const top = Math.round(viewport.top);
    const firstDepth = Math.floor(top / ROW);
    const strips = this.#strips;
    const labelled = [];
    strips.clear();
    let [row, below] = [new Row(this.width), new Row(this.width)];
    row.add(ROOT, 0, this.width);
    for (let depth = 0; depth < firstDepth + strips.count && row.count > 0; depth++) {
      const { nodes, lefts, rights, count } = row;
      for (let at = 0; depth >= firstDepth && at < count; at++) {
        const size = rights[at] - lefts[at];
        strips.fill(
          depth - firstDepth,
          lefts[at],
          size > NARROWEST ? size - 1 : size,
          pixels[slotOf(scene, nodes[at])],
        );
        if (size >= NARROWEST_LABELLED) labelled.push(nodes[at]);
      }
      below.takeChildrenOf(row, scene.tree, viewport);
      [row, below] = [below, row];
    }
    strips.drawOn(this.#context, firstDepth * ROW - top, ROW);
    return labelled;
  }

  /**
   * @param {Scene} scene
   * @param {Viewport} viewport
   * @param {number} node
   */
  #label(scene, viewport, node) {
    const frame = scene.tree.nodes[node];
    const label = node === ROOT ? rootLabel(scene.tree) : (this.#labels.get(frame) ?? labelOf(frame));
    this.#labels.set(frame, label);
    const { x, y, width } = this.boxOf(scene.tree, viewport, node);
    const room = Math.floor((width - 1.5 * PADDING) / this.#characterWidth);
    const slot = slotOf(scene, node);
    const { ink, faint } = this.#theme;
    this.#context.fillStyle = slot === PLAIN ? ink : slot === FOLDED ? faint : INK_ON_HUES;
    this.#context.fillText(fitted(label, room), x + PADDING, y + ROW / 2);
  }

  /**
   * @param {Tree} tree
   * @param {Viewport} viewport
   * @param {number} node
   * @param {string} colour
   * @param {number} thickness
   */
  #outline(tree, viewport, node, colour, thickness) {
    const { x, y, width } = this.boxOf(tree, viewport, node);
    if (width < 0) return;
    const context = this.#context;
    context.strokeStyle = colour;
    context.lineWidth = thickness;
    context.strokeRect(
      x + thickness / 2,
      y + thickness / 2,
      Math.max(1, width - 1 - thickness),
      ROW - 1 - thickness,
    );
  }
}

/**
 * @param {Scene} scene
 * @param {number} node
 */
function slotOf({ colouring, matched }, node) {
  const slot = colouring.slots[node];
  if (!matched) return slot;
  return matched[node] ? Math.max(slot, MATCH) : FOLDED;
}

/**
 * Drops a label's later parts, then its namespaces, before it cuts a word.
 * @param {string} label
 * @param {number} room In characters.
 */
function fitted(label, room) {
  if (label.length <= room) return label;
  const lastPart = label.lastIndexOf(' · ', room);
  const text = lastPart > 0 ? label.slice(0, lastPart) : label.replace(/^(\w+::)+(?=\w+::|\w+<)/, '');
  return text.length <= room ? text : `${text.slice(0, room - 1)}…`;
}
