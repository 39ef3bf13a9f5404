// Zooms in and out of an offline page, which holds all its nodes, and reads the frames from Chromium's trace.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** @import { Browser, Page } from 'playwright-core' */
/** @typedef {{name: string, pid: number, tid: number, ts: number, dur: number, tdur?: number}} TraceEvent */

const ZOOM_MS = 250; // The animation's length, and a little more.
// Each letter is a key. Every round goes down the graph in three zooms, and back in two.
const KEYS = new Map([
  ['d', 'ArrowDown'],
  ['r', 'ArrowRight'],
  ['Z', 'Enter'],
  ['B', 'Backspace'],
  ['E', 'Escape'],
]);
const ROUNDS = ['', 'r', 'rr', 'rrr'].map((aside) => `ddd${aside}Zddddd${aside}ZddddddddZBE`).join('');

/**
 * @param {Page} page
 * @returns {Promise<number>} How many keys changed the zoom.
 */
async function zoomAround(page) {
  let zooms = 0;
  for (const letter of ROUNDS) {
    const before = page.url();
    await page.keyboard.press(KEYS.get(letter) ?? '');
    if (letter === letter.toUpperCase()) await page.waitForTimeout(ZOOM_MS);
    if (page.url() !== before) zooms++;
  }
  return zooms;
}

/**
 * The tasks that handled an input or drew a frame, with its style, layout and paint.
 * @param {TraceEvent[]} events
 */
function framesIn(events) {
  const work = events.filter(({ name }) => name === 'FireAnimationFrame' || name === 'EventDispatch');
  const holds = (/** @type {TraceEvent} */ task) =>
    work.some(
      ({ pid, tid, ts }) => pid === task.pid && tid === task.tid && ts >= task.ts && ts < task.ts + task.dur,
    );
  return events
    .filter((event) => event.name === 'RunTask' && holds(event))
    .map(({ dur, tdur = 0 }) => ({ wall: dur / 1000, cpu: tdur / 1000 }));
}

/**
 * @param {Browser} browser
 * @param {string} gpusym
 * @param {string} profile
 * @param {number} maxNodes
 */
export async function zoomFrames(browser, gpusym, profile, maxNodes) {
  const folder = mkdtempSync(join(tmpdir(), 'gpusym-bench-'));
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  try {
    page.setDefaultTimeout(120_000);
    const file = join(folder, 'page.html');
    execFileSync(gpusym, ['annotate', profile, '--max-nodes', `${maxNodes}`, '-o', file], { stdio: 'pipe' });
    await page.goto(`${pathToFileURL(file)}#tab=flame`);
    const flame = page.locator('.flame[data-drawn]');
    await flame.focus();
    const nodes = await flame.getAttribute('data-drawn');
    await browser.startTracing(page, {
      categories: ['devtools.timeline', 'disabled-by-default-devtools.timeline'],
    });
    const zooms = await zoomAround(page);
    return { nodes, zooms, frames: framesIn(JSON.parse(`${await browser.stopTracing()}`).traceEvents) };
  } finally {
    await page.close();
    rmSync(folder, { recursive: true });
  }
}
