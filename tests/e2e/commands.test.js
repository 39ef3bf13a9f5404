// Parca queries from the command line and the API, and an agent's files as inputs.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { arrowV2, padata, samplesV1, stacksV1 } from './support/arrow.js';
import { CUBIN_PATH, kernelRows } from './support/example_binary.js';
import { realProfiles, WITHOUT_REAL_DATA } from './support/measured.js';
import { otlpObject, otlpRequest } from './support/otlp.js';
import { writePprof } from './support/pprof.js';
import { run } from './support/processes.js';
import { cpuSample, PC_SAMPLES, pcSample, SECOND, START } from './support/rows.js';
import { PROTOCOLS, test } from './support/scene.js';

const AGENTS = `parca_agent:${PC_SAMPLES}:delta{}`;
const ENRICHED = `gpusym:${PC_SAMPLES}:delta{}`;
const RANGE = { from: '2026-01-01T00:00:00Z', to: '2026-01-01T00:05:00Z' };

async function json(...words) {
  const { status, stdout, stderr } = await run(...words, '--format', 'json');
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

async function filled(scene) {
  const path = await scene.writePath();
  await PROTOCOLS.WriteRaw(path, [
    pcSample({ value: 10, pc: 0x20 }), pcSample({ value: 6, pc: 0x20, stall: 'long_scoreboard_not_issued' }),
    pcSample({ value: 3, pc: 0x30, opcode: 'FFMA', stall: 'wait' }),
  ]);
  await PROTOCOLS.WriteRaw(path, [pcSample({ value: 1000, time: START + 3600n * SECOND })]);
  await path.gpusym.untilMetric('gpusym_enriched_writes_total', 2);
  const flags = (query) => ['--parca', path.standIn.address, '--query', query, '--from', RANGE.from, '--to', RANGE.to];
  return { ...path, flags };
}

test('--query fetches the range with both labels, and the enriched series gives back the PCs', async (scene) => {
  const { flags, gpusym } = await filled(scene);
  for (const [query, pcs] of [[AGENTS, [undefined, undefined]], [ENRICHED, ['32', '48']]]) {
    const served = await gpusym.json(`/v1/report?${new URLSearchParams({ query, ...RANGE })}`, { method: 'POST' });
    for (const { kernels: [kernel] } of [served, await json('report', ...flags(query))]) {
      assert.deepEqual(kernel.stalls, { long_scoreboard: '10', wait: '3' });
      assert.deepEqual(kernel.instructions.map(({ opcode, pc }) => [opcode, pc]).sort().reverse(), [['LDG', pcs[0]], ['FFMA', pcs[1]]]);
    }
  }
  const graph = await json('annotate', ...flags(AGENTS), '--group-by', 'node');
  assert.equal(graph.total, '13');
  assert.match(graph.nodes[1].name, /gpu-1/);
});

test('diff and simulate take a query too', async (scene) => {
  const { flags, agent, gpusym } = await filled(scene);
  const base = join(scene.folder(), 'base.pb.gz');
  writeFileSync(base, writePprof([pcSample({ value: 77 })]));
  assert.match(JSON.stringify(await json('diff', base, ...flags(AGENTS))), /"77".*"13"/);
  await agent.writeArrow(arrowV2(kernelRows({ value: 50, stall: 'selected' })));
  await gpusym.untilMetric('gpusym_enriched_writes_total', 3);
  const { kernels } = await json('simulate', CUBIN_PATH, ...flags(ENRICHED));
  assert.deepEqual(kernels.map(({ name }) => name.split('(')[0]), ['apply_drag']);
});

test('a relative range ends now, and a failed query says why', async (scene) => {
  const standIn = await scene.parca();
  const parca = ['--parca', standIn.address];
  for (const [words, status, message] of [
    [[...parca, '--query', AGENTS, '--from', '2h'], 1, /no samples for the query/],
    [[...parca, '--query', 'gpu'], 1, /INVALID_ARGUMENT: failed to parse query/],
    [[...parca, '--query', AGENTS, '--from', '1m', '--to', '2m'], 2, /ends before it starts/],
    [[...parca, '--query', AGENTS, '--from', '2026-01-01'], 2, /a time such as/],
    [['--query', AGENTS], 2, /--parca/],
    [parca, 2, /--query/],
    [[], 2, /INPUT is required/],
  ]) {
    const result = await run('report', ...words);
    assert.deepEqual([result.status, result.stdout], [status, ''], result.stderr);
    assert.match(result.stderr, message);
  }
  assert.deepEqual(standIn.queries.map(({ options: { merge } }) => Number(merge.end.seconds) - Number(merge.start.seconds)), [7200, 900]);
  standIn.stop();
  assert.match((await run('report', ...parca, '--query', AGENTS)).stderr, /Parca at .*UNAVAILABLE/);
});

test("an agent's files give the report that the pprof gives", async (scene) => {
  const folder = scene.folder();
  const { rows, truth } = realProfiles().find(({ name }) => name === 'sm86-scan-barrier');
  const halves = [rows.slice(0, 101), [...rows.slice(101), cpuSample()]];
  const framed = (bytes) => padata([[bytes]]).subarray(8);
  const files = {
    'plain.pb.gz': writePprof(rows),
    'v2.padata': padata(halves.map((half) => [arrowV2(half)])),
    'v1.padata.gz': gzipSync(padata(halves.map((half) => [samplesV1(half), stacksV1(half, samplesV1(half))]))),
    'payloads.arrow': Buffer.concat(halves.map(arrowV2)),
    'request.otlp': otlpRequest(halves.flat()),
    'release-1.9.otlp': otlpRequest(rows, '1.9'),
    'collector.otlp': Buffer.concat(halves.map((half) => framed(otlpRequest(half)))),
    'collector.json': halves.map((half) => `${JSON.stringify(otlpObject(half))}\n`).join(''),
  };
  let expected;
  for (const [name, bytes] of Object.entries(files)) {
    writeFileSync(join(folder, name), bytes);
    const [{ total, stalls, instructions }] = (await json('report', join(folder, name))).kernels;
    assert.equal(Number(total), truth.total_samples, name);
    assert.deepEqual({ stalls, instructions }, (expected ??= { stalls, instructions }), name);
  }
}, WITHOUT_REAL_DATA);
