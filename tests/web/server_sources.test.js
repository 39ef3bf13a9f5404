// Profiles that the server fetches by itself.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { eventually, hasTexts, scratchFolder, suite } from './harness.js';
import { message } from './pprof.js';
import { twoKernels } from './profiles.js';
import { inRepository } from './programs.js';

// A stand-in for Parca, which answers every call with a QueryResponse that holds one profile.
const queries = [];
const parca = createServer(async (request, response) => {
  queries.push(await buffer(request));
  const answer = message({ 6: twoKernels() });
  const head = Buffer.alloc(5);
  head.writeUInt32BE(answer.length, 1);
  response.setHeader('content-type', 'application/grpc');
  response.addTrailers({ 'grpc-status': '0' });
  response.end(Buffer.concat([head, answer]));
});
await once(parca.listen(0, '127.0.0.1').unref(), 'listening');

suite('with --parca', ['--parca', `127.0.0.1:${parca.address().port}`], (test) => {
  test('a selector opens what Parca holds, at times that its link keeps', async ({ page, url }) => {
    const selector = 'parca_agent:gpu_pcsample:count:gpu_pcsample:nanoseconds:delta{node=~"a&b#c+"}';
    await page.goto(url);
    await page.getByLabel('Selector').fill(selector);
    await page.getByLabel('Time range').selectOption('Last hour');
    await page.getByRole('button', { name: 'Run the query' }).click();
    await hasTexts(page.locator('.weight b'), ['75%', '25%']);
    assert.ok(queries[0].includes(selector));
    const link = new URLSearchParams(new URL(page.url()).hash.slice(1));
    assert.equal(Date.parse(link.get('to')) - Date.parse(link.get('from')), 3_600_000);
  });
});

suite('with a spool', ['--data-dir', scratchFolder()], (test) => {
  test('the latest window can be opened', async ({ page, url }) => {
    const body = readFileSync(inRepository('tests/fixtures/agent/otlp.json'));
    const headers = { 'Content-Type': 'application/json' };
    assert.ok((await fetch(`${url}v1development/profiles`, { method: 'POST', headers, body })).ok);
    const latest = await eventually(async () =>
      (await (await fetch(`${url}v1/windows`)).json()).windows.at(-1),
    );
    const { kernels } = await (
      await fetch(`${url}v1/report?window=${latest.name}`, { method: 'POST' })
    ).json();
    await page.goto(url);
    await page.getByRole('button', { name: 'Open', exact: true }).click();
    await hasTexts(
      page.locator('.weight > span:first-of-type'),
      kernels.map(({ total }) => `${Number(total).toLocaleString('en')} samples`),
    );
    assert.ok(page.url().endsWith(`#window=${latest.name}`));
  });
});
