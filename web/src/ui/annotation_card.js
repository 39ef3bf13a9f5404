// What an opcode or a stall reason means. The page and <gpusym-tooltip> show the same card.

import { el, externalLink, facts } from './dom.js';
import { counted, cycles } from './format.js';

/** @import { Annotation } from '../data/messages' */

/**
 * The name that reports use: "long_scoreboard" for CUPTI's or ROCm's full name.
 * @param {Annotation} annotation
 */
export function everydayName({ kind, name }) {
  return kind === 'stall' ? name.replace(/^.*(_issue_stalled_|_REASON_)/, '').toLowerCase() : name;
}

/** @param {Annotation} annotation */
export function annotationCard(annotation) {
  const { entry, timing } = annotation;
  const levels = (timing?.levels ?? []).map(
    ({ name, latency }) =>
      /** @type {[string, string]} */ ([`From ${name}`, cycles({ ...latency, typical: 0 })]),
  );
  return el(
    'section',
    'annotation',
    el('h3', '', el('code', '', everydayName(annotation)), ' ', el('span', '', entry?.reasonLabel)),
    el('p', '', entry?.description),
    facts([
      ['Unit', timing?.unit],
      ['Latency', cycles(timing?.latency)],
      ...levels,
      ['Issues every', timing?.issueInterval && counted(timing.issueInterval, 'cycle')],
      ['Events', annotation.events?.join(', ')],
      ['Counters', annotation.counters?.join(', ')],
    ]),
    timing?.source &&
      el('details', 'source', el('summary', '', `Modelled, not measured here. Source: ${timing.source}`)),
    externalLink(annotation.sourceUrl, annotation.sourceLabel || 'Documentation'),
  );
}
