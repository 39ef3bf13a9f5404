// Starts gpusym and Chromium, for the tests and for bench/page.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

/** @param {string} path From the repository's root. */
export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const GPUSYM = process.env.GPUSYM ?? inRepository('build/gpusym');

export function launchChromium() {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath });
}

/**
 * Runs `gpusym serve` on free local ports.
 * @param {string[]} flags
 * @param {string} program
 * @returns {Promise<{url: string, stop: () => Promise<unknown>}>}
 */
export function startServer(flags = [], program = GPUSYM) {
  const server = spawn(program, ['serve', '--http', '127.0.0.1:0', '--grpc', '127.0.0.1:0', ...flags], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const ended = once(server, 'close');
  const stop = () => {
    server.kill('SIGKILL');
    return ended;
  };
  return new Promise((resolve, reject) => {
    let log = '';
    createInterface(server.stderr).on('line', (line) => {
      log += `${line}\n`;
      if (line.includes('"listening"')) resolve({ url: JSON.parse(line).page, stop });
    });
    ended.then(() => reject(new Error(`gpusym serve ended:\n${log}`)), reject);
  });
}
