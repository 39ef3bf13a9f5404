// Times are taken inside the page, from the file picker's event to the end of the frame that shows the result.

import { pathToFileURL } from 'node:url';
import { errors } from 'playwright-core';
import { inRepository, startServer } from '../../tests/web/programs.js';

/** @import { Browser, Page } from 'playwright-core' */

/**
 * Picks the file, and returns the milliseconds until each selector had one match more than before.
 * @param {Page} page
 * @param {string} profile
 * @param {string[]} selectors
 * @param {number} timeout
 * @returns {Promise<number[]>}
 */
async function timeOpening(page, profile, selectors, timeout) {
  const picker = page.locator('input[type=file]').first();
  const times = await picker.evaluateHandle((input, wanted) => {
    /** @type {number[]} */
    const found = wanted.map(() => 0);
    input.addEventListener('change', ({ timeStamp }) =>
      wanted.forEach((selector, index) => {
        const before = document.querySelectorAll(selector).length;
        const look = () => {
          if (document.querySelectorAll(selector).length <= before) requestAnimationFrame(look);
          else setTimeout(() => (found[index] = performance.now() - timeStamp));
        };
        requestAnimationFrame(look);
      }),
    );
    return found;
  }, selectors);
  await picker.setInputFiles(profile, { timeout });
  await page.waitForFunction((found) => found.every(Boolean), times, { timeout, polling: 100 });
  return times.jsonValue();
}

/**
 * Each run has a new server and a new browser context, so nothing is cached.
 * @param {Browser} browser
 * @param {string} gpusym
 * @param {string} profile
 * @param {number} runs
 */
export async function gpusymFirstPicture(browser, gpusym, profile, runs) {
  const results = [];
  while (results.length < runs) {
    const [server, page] = await Promise.all([startServer([], gpusym), browser.newPage()]);
    try {
      await page.goto(server.url);
      const [picture, findings] = await timeOpening(page, profile, ['[data-drawn]', '.kernel-row'], 120_000);
      results.push({ picture, findings });
    } finally {
      await Promise.all([server.stop(), page.close()]);
    }
  }
  return results;
}

/**
 * Undefined if it shows nothing in time. It adds canvases once it has a profile.
 * @param {Browser} browser
 * @param {string} profile
 * @param {number} timeout
 */
export async function speedscopeFirstPicture(browser, profile, timeout) {
  const page = await browser.newPage();
  try {
    await page.goto(pathToFileURL(inRepository('node_modules/speedscope/dist/release/index.html')).href);
    return (await timeOpening(page, profile, ['canvas'], timeout))[0];
  } catch (error) {
    if (error instanceof errors.TimeoutError) return undefined;
    throw error;
  } finally {
    await page.close();
  }
}
