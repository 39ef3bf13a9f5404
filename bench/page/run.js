#!/usr/bin/env node
// How soon the page shows a large profile, beside speedscope in the same browser, and how long its frames
// take while zooming among 100,000 nodes. Needs "npm ci", and chromium on PATH.
// Usage: bench/page/run.js --profile FILE [--gpusym PATH] [--runs N] [--peer-seconds N]

import { parseArgs } from 'node:util';
import { GPUSYM, launchChromium } from '../../tests/web/programs.js';
import { gpusymFirstPicture, speedscopeFirstPicture } from './first_picture.js';
import { zoomFrames } from './frames.js';

const NODES = 100_000;
const FRAME_BUDGET_MS = 16;

const { values: options } = parseArgs({
  options: {
    profile: { type: 'string' },
    gpusym: { type: 'string', default: GPUSYM },
    runs: { type: 'string', default: '5' },
    'peer-seconds': { type: 'string', default: '30' },
  },
});
const { profile, gpusym } = options;
if (!profile) throw new Error('--profile FILE is required');

/**
 * @param {number[]} values
 * @param {number} rank From 0 to 1.
 */
const quantile = (values, rank) => [...values].sort((a, b) => a - b)[Math.round(rank * (values.length - 1))];

const browser = await launchChromium();
try {
  const runs = await gpusymFirstPicture(browser, gpusym, profile, Number(options.runs));
  const ours = quantile(
    runs.map(({ picture }) => picture),
    0.5,
  );
  const findings = quantile(
    runs.map((run) => run.findings),
    0.5,
  );
  console.log(`From choosing the file to the first picture (gpusym: median of ${runs.length})`);
  console.log(`  gpusym      ${ours.toFixed(0)} ms; its findings follow at ${findings.toFixed(0)} ms`);
  const patience = 1000 * Number(options['peer-seconds']);
  const peer = await speedscopeFirstPicture(browser, profile, patience);
  const times = `${((peer ?? patience) / ours).toFixed(1)}x as long`;
  console.log(
    `  speedscope  ${peer ? `${peer.toFixed(0)} ms, ${times}` : `none in ${patience} ms, over ${times}`}`,
  );

  const { nodes, zooms, frames } = await zoomFrames(browser, gpusym, profile, NODES);
  console.log(
    `${frames.length} frames and inputs of ${zooms} zooms among ${nodes} nodes, on the main thread`,
  );
  for (const clock of /** @type {const} */ (['wall', 'cpu'])) {
    const all = frames.map((frame) => frame[clock]);
    const [median, p99, longest] = [0.5, 0.99, 1].map((rank) => quantile(all, rank).toFixed(1));
    const late = all.filter((time) => time >= FRAME_BUDGET_MS).length;
    console.log(
      `  ${clock.padEnd(4)}  median ${median} ms, p99 ${p99} ms, longest ${longest} ms; ${late} took ${FRAME_BUDGET_MS} ms or more`,
    );
  }
} finally {
  await browser.close();
}
