// Draws over the instruction list: loops as brackets, and arrows from a stall to the instructions it waits for.

import { svg } from '../ui/dom.js';
import { hex, num, percent, ratio } from '../ui/format.js';
import { ROW_HEIGHT } from '../ui/row_list.js';
import { heatOf } from './listing.js';

/** @import { Instruction, Loop } from '../data/messages' */
/** @import { Listing, Wait } from './listing.js' */

const MOST_ARROWS = 14;
const SMALLEST_ARROW = 0.01; // Of the kernel's samples.
const SMALLEST_OWN_ARROW = 0.05; // Of the selected instruction's.
const MOST_LOOPS = 200;
const LOOP_LANES = 4;
const LOOP_LANE = 5;
const ARROW_LANES = 7;
const ARROW_LANE = 6;
const HEAD = 7;

/**
 * The room that the drawing needs, left of the instructions' text.
 * @param {Listing} listing
 */
export function gutterOf({ kernel, waits }) {
  const depth = (kernel.loops ?? []).reduce((deepest, loop) => Math.max(deepest, num(loop.depth)), 0);
  const loops = depth > 0 ? Math.min(LOOP_LANES, depth) * LOOP_LANE + 8 : 0;
  return loops + (waits.length > 0 ? ARROW_LANES * ARROW_LANE + HEAD + 6 : 0);
}

/**
 * @param {SVGElement} shape
 * @param {string} text
 */
function titled(shape, text) {
  shape.appendChild(svg('title', '')).textContent = text;
  return shape;
}

/**
 * @param {Listing} listing
 * @param {Instruction[]} rows
 * @param {Loop | undefined} current
 */
function brackets({ kernel, total }, rows, current) {
  const heaviest = [...(kernel.loops ?? [])].sort((a, b) => num(b.total) - num(a.total)).slice(0, MOST_LOOPS);
  const others = heaviest.filter((loop) => loop !== current);
  return (current ? [...others, current] : others).flatMap((loop) => {
    const first = rows.findIndex(({ pc }) => pc !== undefined && num(pc) >= num(loop.firstPc));
    const after = rows.findIndex(({ pc }) => pc === undefined || num(pc) > num(loop.lastPc));
    const end = after < 0 ? rows.length : after;
    if (first < 0 || end <= first) return [];
    const x = 4 + (Math.min(LOOP_LANES, num(loop.depth) || 1) - 1) * LOOP_LANE;
    const path = svg('path', {
      class: loop === current ? 'loop own' : 'loop',
      d: `M${x + 4} ${first * ROW_HEIGHT + 3}h-4V${end * ROW_HEIGHT - 3}h4`,
    });
    const share = percent(ratio(num(loop.total), total));
    return [titled(path, `Loop ${hex(loop.firstPc)} to ${hex(loop.lastPc)}: ${share} of the samples`)];
  });
}

/**
 * Short arrows take the inner lanes, so that few cross.
 * @param {Wait[]} waits
 * @param {Map<Instruction, number>} rowOf
 */
function laidOut(waits, rowOf) {
  const spans = waits
    .map((wait) => {
      const [from, to] = [num(rowOf.get(wait.from)), num(rowOf.get(wait.to))];
      return { wait, from, to, top: Math.min(from, to), bottom: Math.max(from, to), lane: -1 };
    })
    .sort((a, b) => a.bottom - a.top - (b.bottom - b.top));
  for (const span of spans) {
    const taken = spans
      .filter((other) => other.top <= span.bottom && span.top <= other.bottom)
      .map(({ lane }) => lane);
    span.lane = [...Array(ARROW_LANES).keys()].find((lane) => !taken.includes(lane)) ?? ARROW_LANES - 1;
  }
  return spans;
}

/**
 * @param {Listing} listing
 * @param {Instruction[]} rows
 * @param {Instruction | undefined} selected Its arrows stand out.
 */
export function overlay(listing, rows, selected) {
  const width = gutterOf(listing);
  const rowOf = new Map(rows.map((instruction, row) => [instruction, row]));
  const drawable = (/** @type {Wait[]} */ waits) =>
    waits.filter(({ from, to }) => rowOf.has(from) && rowOf.has(to)).slice(0, MOST_ARROWS);
  const around = selected ? [...listing.waitsOf(selected), ...listing.waitsOn(selected)] : [];
  const own = drawable(
    around.filter(({ samples }) => samples >= SMALLEST_OWN_ARROW * heatOf(selected ?? {})),
  );
  const heavy = drawable(listing.waits.filter(({ samples }) => samples >= SMALLEST_ARROW * listing.total));

  const arrows = laidOut([...new Set([...heavy, ...own])], rowOf)
    .map(({ wait, from, to, lane }) => {
      const [start, end] = [(from + 0.5) * ROW_HEIGHT, (to + 0.5) * ROW_HEIGHT];
      const [right, x] = [width - 2, width - HEAD - 6 - lane * ARROW_LANE];
      const bend = Math.sign(end - start) * 4;
      const arrow = svg('g', own.includes(wait) ? 'arrow own' : 'arrow');
      arrow.append(
        svg('path', {
          d: `M${right} ${start}H${x + 4}q-4 0 -4 ${bend}V${end - bend}q0 ${bend} 4 ${bend}H${right - HEAD}`,
        }),
        svg('polygon', {
          points: `${right},${end} ${right - HEAD},${end - 3.5} ${right - HEAD},${end + 3.5}`,
        }),
      );
      const share = percent(ratio(wait.samples, listing.total));
      return titled(
        arrow,
        `${wait.from.opcode} waits for ${wait.to.opcode}: ${wait.reason}, ${share} of the samples`,
      );
    })
    .sort((a, b) => a.classList.length - b.classList.length); // The selection's on top.

  const drawing = svg('svg', {
    class: 'overlay',
    width,
    height: rows.length * ROW_HEIGHT,
    'aria-hidden': 'true',
  });
  drawing.append(...brackets(listing, rows, listing.loopOf(selected)), ...arrows);
  return drawing;
}
