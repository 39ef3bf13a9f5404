// Source lines beside instructions. Pointing at or selecting one marks its partners in the other list.

import { segmented } from '../ui/controls.js';
import { el, fill } from '../ui/dom.js';
import { RowList } from '../ui/row_list.js';
import { heatHeadings, instructionCells, sourceCells } from './cells.js';
import { instructionInspector, lineInspector } from './inspector.js';
import { heatOf, lineKey } from './listing.js';
import { gutterOf, overlay } from './overlay.js';

/** @import { Context } from '../app/context' */
/** @import { Instruction } from '../data/messages' */
/** @import { Listing, SourceRow } from './listing.js' */

const HOT = 0.005;

export class CodePanes {
  #context;
  #listing;
  #lines;
  #instructions;
  #rowsSwitch;
  #drawing = el('div');
  #inspector = el('div', 'node-card');
  /** @type {Instruction | undefined} */
  #selected;
  /** @type {string | undefined} */
  #rowsShown;

  /**
   * @param {Context} context
   * @param {Listing} listing
   */
  constructor(context, listing) {
    const { state } = context;
    this.#context = context;
    this.#listing = listing;
    const sourceRows = listing.sourceRows(context.sources);
    const hottestLine = sourceRows.reduce((hottest, row) => Math.max(hottest, heatOf(row)), 0);
    const hover = (/** @type {Instruction | SourceRow | undefined} */ row) =>
      this.#tie('pointed', lineKey(row ?? {}));
    /** @type {RowList<SourceRow>} */
    this.#lines = new RowList('Source lines', {
      cells: (row) => sourceCells(listing, row, hottestLine),
      isHeading: (row) => 'heading' in row,
      select: (row) => state.adjust({ line: lineKey(row), pc: '' }),
      activate: (row) => this.#select(listing.instructionsOn(lineKey(row))[0]),
      hover,
    });
    /** @type {RowList<Instruction>} */
    this.#instructions = new RowList('Instructions', {
      cells: (instruction) => instructionCells(listing, instruction),
      select: (instruction) => this.#select(instruction),
      activate: (instruction) => this.#select(listing.waitsOf(instruction)[0]?.to),
      hover,
    });
    this.#lines.show(sourceRows);
    this.#instructions.sheet.append(this.#drawing);
    this.#instructions.element.style.setProperty('--gutter', `${gutterOf(listing)}px`);
    this.#rowsSwitch = segmented(
      'Instructions shown',
      [
        ['', 'All sampled'],
        ['hot', 'Hot only', 'Those with half a percent of the samples or more'],
      ],
      (rows) => state.adjust({ rows }),
    );

    const pane = (/** @type {string} */ title, /** @type {HTMLElement} */ list) =>
      el('div', 'pane', el('div', 'pane-head', el('span', 'text', title), heatHeadings(listing)), list);
    this.hasSourceText = sourceRows.some((row) => row.text !== undefined);
    this.hasLines = sourceRows.length > 0;
    this.element = el(
      'section',
      'stack code',
      el(
        'div',
        'heading',
        el('h2', '', listing.hasPcs ? 'Code' : 'Opcodes'),
        el(
          'p',
          'quiet',
          [
            listing.waits.length > 0 && 'Arrows lead from a stall to what it waits for.',
            listing.kernel.loops?.length && 'Brackets mark loops.',
          ]
            .filter(Boolean)
            .join(' '),
        ),
        listing.hasPcs && this.#rowsSwitch.element,
      ),
      el(
        'div',
        this.hasLines ? 'panes' : 'panes without-source',
        this.hasLines && pane('Source', this.#lines.element),
        pane(listing.hasPcs ? 'Instruction' : 'Opcode', this.#instructions.element),
        this.#inspector,
      ),
    );
  }

  dispose() {
    this.#lines.dispose();
    this.#instructions.dispose();
  }

  /** Brings the panes into sight, and gives them the keyboard. */
  present() {
    this.element.scrollIntoView({ block: 'start' });
    this.#instructions.element.focus({ preventScroll: true });
  }

  /** @param {number} step */
  selectNextHottest(step) {
    const { hottest } = this.#listing;
    const at = this.#selected ? hottest.indexOf(this.#selected) : -1;
    this.#select(hottest[(at + step + hottest.length) % hottest.length]);
  }

  update() {
    const listing = this.#listing;
    const { state, glossary } = this.#context;
    const { pc, line, finding, rows } = state.current;
    const evidence = listing.evidenceFor(listing.kernel.findings?.[Number(finding)]);
    const named = listing.byPc.get(pc) ?? (pc && listing.hottest.find((each) => addressOf(each) === pc));
    const sourceRow = named ? undefined : this.#lines.items.find((row) => line && lineKey(row) === line);
    const selected = sourceRow ? undefined : named || [...evidence][0] || listing.hottest[0];
    const key = lineKey(sourceRow ?? selected ?? {});
    this.#selected = selected;

    this.#rowsSwitch.show(rows);
    if (rows !== this.#rowsShown) {
      this.#instructions.show(
        listing.instructions.filter((each) => !rows || heatOf(each) >= HOT * listing.total),
      );
      this.#rowsShown = rows;
    }
    this.#instructions.highlight('evidence', (instruction) => evidence.has(instruction));
    this.#instructions.mark(selected);
    this.#lines.mark(sourceRow);
    this.#tie('tied', key);
    this.#instructions.reveal(selected ?? listing.instructionsOn(key)[0]);
    this.#lines.reveal(this.#lines.items.find((row) => key && lineKey(row) === key));
    fill(this.#drawing, overlay(listing, this.#instructions.items, selected));
    fill(
      this.#inspector,
      sourceRow
        ? lineInspector(listing, sourceRow)
        : selected &&
            instructionInspector(listing, selected, glossary, (other) => {
              this.#select(other);
              this.#instructions.element.focus({ preventScroll: true }); // The pressed button is gone.
            }),
    );
  }

  /** @param {Instruction | undefined} instruction */
  #select(instruction) {
    if (!instruction) return;
    const isHidden = !this.#instructions.items.includes(instruction);
    this.#context.state.adjust({ pc: addressOf(instruction), line: '', ...(isHidden && { rows: '' }) });
  }

  /**
   * @param {string} className
   * @param {string} key
   */
  #tie(className, key) {
    const isOnLine = (/** @type {Instruction | SourceRow} */ row) => key !== '' && lineKey(row) === key;
    this.#lines.highlight(className, isOnLine);
    this.#instructions.highlight(className, isOnLine);
  }
}

/** @param {Instruction} instruction */
const addressOf = (instruction) =>
  instruction.pc ?? `${instruction.text || instruction.opcode} ${lineKey(instruction)}`.trim();
