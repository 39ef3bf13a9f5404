// The tests' profiles. All are synthetic.

import { pprof } from './pprof.js';

export const GEMM =
  'void blas::gemm<blas::Tile<128, 64, 32>, blas::Layout<blas::RowMajor, blas::ColumnMajor>, ' +
  'blas::Epilogue<blas::Relu<float>, 4> >(float const*, float*, int)';

export const file = (name, content) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(content),
});

/**
 * With `memory` at 4,000, the flame graph's rows are:
 *   0 All   1 main   2 train 75%, evaluate 25%   3 gemm, reduce   4 FFMA 60%, LDG 15%, LDS 25%   5 stalls
 */
export function twoKernels(memory = 4000) {
  const gemm = { stack: ['main', 'train'], kernel: GEMM };
  const reduce = { stack: ['main', 'evaluate'], kernel: 'reduce', pc: 0x80, opcode: 'LDS' };
  return pprof([
    { ...gemm, pc: 0x40, opcode: 'FFMA', stall: 'long_scoreboard', count: memory },
    { ...gemm, pc: 0x40, opcode: 'FFMA', stall: 'long_scoreboard_not_issued', count: memory / 4 },
    { ...gemm, pc: 0x40, opcode: 'FFMA', stall: 'selected', count: 4800 - memory },
    { ...gemm, pc: 0x20, opcode: 'LDG', stall: 'selected', count: 1200 },
    { ...reduce, stall: 'barrier', count: 1600 },
    { ...reduce, stall: 'barrier_not_issued', count: 1500 },
    { ...reduce, stall: 'selected', count: 400 },
  ]);
}
