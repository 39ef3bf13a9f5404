// The PC samples that were measured on real GPUs, which are kept outside the repository.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { readPprof } from './pprof.js';
import { SHARED } from './processes.js';
import { LAUNCH, SECOND, START } from './rows.js';

export const WITHOUT_REAL_DATA = !existsSync(join(SHARED, 'data/gpu')) && `needs ${SHARED}/data/gpu`;

/** A pprof's samples as an agent would have taken them: under a launch stack, over three seconds. */
export function asAgentRows(pprof, labels) {
  return readPprof(pprof).map(({ type, period, value, frames, labels: own }, i) => ({
    type, period, value, time: START + BigInt(i % 3) * SECOND + BigInt(i), labels: { ...own, node: 'gpu-1', ...labels },
    frames: [{ ...frames[0], lines: frames[0].lines.map((line) => ({ ...line, name: '' })) }, ...LAUNCH],
  }));
}

let profiles;

/** The measured profiles. Their counts are real; the launch stack, times and other labels are made up. */
export function realProfiles() {
  const folder = join(SHARED, 'data/gpu');
  return profiles ??= readdirSync(folder).filter((name) => name.startsWith('sm')).map((name) => ({
    name,
    truth: JSON.parse(readFileSync(join(folder, name, 'truth.json'))),
    rows: asAgentRows(readFileSync(join(folder, name, 'profile.pb.gz')), { comm: name }),
  }));
}
