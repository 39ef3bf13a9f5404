// A kernel's instructions and source lines as rows, and how they refer to each other.

import { num } from '../ui/format.js';

/** @import { Finding, Instruction, Kernel, Line } from '../data/messages' */
/** @import { Sources } from '../data/sources.js' */
/** @typedef {{from: Instruction, to: Instruction, reason: string, samples: number}} Wait `from` waits for `to`. */
/** @typedef {Line & {heading?: string}} SourceRow */

const CONTEXT_LINES = 4;

/** @param {{file?: string, line?: number}} where */
export const lineKey = ({ file, line }) => (line ? `${file ?? ''}:${line}` : '');

/** @param {{total?: string, blamed?: string}} row */
export const heatOf = ({ total, blamed }) => Math.max(num(total), num(blamed));

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => unknown} keyOf
 */
function grouped(items, keyOf) {
  /** @type {Map<unknown, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

export class Listing {
  #waitsFrom;
  #waitsTo;
  #onLine;

  /** @param {Kernel} kernel */
  constructor(kernel) {
    this.kernel = kernel;
    this.total = num(kernel.total);
    this.hottest = [...(kernel.instructions ?? [])].sort((a, b) => heatOf(b) - heatOf(a));
    this.hasPcs = this.hottest.some((instruction) => instruction.pc !== undefined);
    const position = (/** @type {Instruction} */ { pc }) => Number(pc ?? Number.MAX_VALUE);
    /** In program order; those with no PC last, hottest first. */
    this.instructions = [...this.hottest].sort((a, b) => position(a) - position(b));
    this.byPc = new Map(this.instructions.map((instruction) => [instruction.pc, instruction]));
    this.byPc.delete(undefined);
    /** @type {Wait[]} Heaviest first. */
    this.waits = this.instructions
      .flatMap((from) => this.#pooledWaits(from))
      .sort((a, b) => b.samples - a.samples);
    this.hasBlame = this.instructions.some(({ total, blamed }) => total !== blamed);
    this.#waitsFrom = grouped(this.waits, (wait) => wait.from);
    this.#waitsTo = grouped(this.waits, (wait) => wait.to);
    this.#onLine = grouped(this.hottest, lineKey);
  }

  /**
   * One for each instruction that it waits for, under its largest reason.
   * @param {Instruction} from
   */
  #pooledWaits(from) {
    const edges = [...(from.waitsFor ?? [])].sort((a, b) => num(b.samples) - num(a.samples));
    return [...grouped(edges, (edge) => edge.pc).values()].flatMap((same) => {
      const { pc = '0', reason = '' } = same[0];
      const to = this.byPc.get(pc);
      const samples = same.reduce((sum, edge) => sum + num(edge.samples), 0);
      return to && to !== from ? [{ from, to, reason, samples }] : [];
    });
  }

  /** @param {Instruction} instruction */
  waitsOf(instruction) {
    return this.#waitsFrom.get(instruction) ?? [];
  }

  /** @param {Instruction} instruction */
  waitsOn(instruction) {
    return this.#waitsTo.get(instruction) ?? [];
  }

  /**
   * The instructions that a finding rests on: those to blame on its line, then the others, hottest first.
   * @param {Finding} finding
   */
  evidenceFor({ pcs, file, line } = {}) {
    const onLine = [...this.instructionsOn(lineKey({ file, line }))].sort(
      (a, b) => num(b.blamed) - num(a.blamed),
    );
    if (!pcs) return new Set(onLine);
    const named = new Set(pcs);
    return new Set([...onLine, ...this.hottest].filter(({ pc }) => pc !== undefined && named.has(pc)));
  }

  /**
   * The innermost loop that holds the instruction.
   * @param {Instruction | undefined} instruction
   */
  loopOf({ pc } = {}) {
    const around = (this.kernel.loops ?? []).filter(
      ({ firstPc, lastPc }) => pc !== undefined && num(firstPc) <= num(pc) && num(pc) <= num(lastPc),
    );
    return around.sort((a, b) => num(b.depth) - num(a.depth))[0];
  }

  /**
   * Hottest first.
   * @param {string} key
   */
  instructionsOn(key) {
    return (key && this.#onLine.get(key)) || [];
  }

  /**
   * The sampled lines by file, heaviest file first, with the lines around them where the text is known.
   * @param {Sources} sources
   * @returns {SourceRow[]}
   */
  sourceRows(sources) {
    const files = grouped(
      (this.kernel.lines ?? []).filter((line) => line.line),
      (line) => line.file,
    );
    return [...files.values()].flatMap((lines) => {
      const file = lines[0].file ?? '';
      const text = sources.linesOf(file);
      /** @type {Map<number, SourceRow>} */
      const rows = new Map(
        lines.map((line) => [num(line.line), { ...line, text: text?.[num(line.line) - 1] ?? line.text }]),
      );
      for (const sampled of text ? [...rows.keys()] : []) {
        for (let line = Math.max(1, sampled - CONTEXT_LINES); line <= sampled + CONTEXT_LINES; line++) {
          if (text && line <= text.length && !rows.has(line))
            rows.set(line, { file, line, text: text[line - 1] });
        }
      }
      const ordered = [...rows]
        .sort(([a], [b]) => a - b)
        .flatMap(([line, row], at) =>
          text && at > 0 && !rows.has(line - 1) ? [{ heading: '⋯' }, row] : [row],
        );
      return [{ heading: file || '(unknown file)' }, ...ordered];
    });
  }
}
