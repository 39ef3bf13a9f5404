// Tells apart the files that are dropped together. The server finds a profile's format by itself.

import { Failure } from './failure.js';

/** @typedef {{profiles: File[], binaries: File[], sources: File[]}} SortedFiles */

const SOURCE_NAME = /\.(cu|cuh|hip|cl|c|cc|cpp|cxx|h|hh|hpp|inl|inc|py|jl|rs|f90)$/i;
const BINARY_NAME = /\.(cubin|fatbin|hsaco|co|s|asm|lst)$|code_obj_info.*\.json$/i;
const ELF_MAGIC = 0x464c457f;
const FAT_BINARY_MAGIC = 0xba55ed50;

/**
 * @param {File} file
 * @returns {Promise<keyof SortedFiles>}
 */
async function kindOf(file) {
  if (SOURCE_NAME.test(file.name)) return 'sources';
  if (BINARY_NAME.test(file.name)) return 'binaries';
  const head = new DataView(
    await file
      .slice(0, 4)
      .arrayBuffer()
      .catch(() => {
        throw new Failure(`${file.name} cannot be read.`, 'If it is a folder, choose the files in it.');
      }),
  );
  const magic = head.byteLength === 4 ? head.getUint32(0, true) : 0;
  return magic === ELF_MAGIC || magic === FAT_BINARY_MAGIC ? 'binaries' : 'profiles';
}

/** @param {File[]} files */
export async function sortFiles(files) {
  /** @type {SortedFiles} */
  const sorted = { profiles: [], binaries: [], sources: [] };
  for (const file of files) sorted[await kindOf(file)].push(file);
  return sorted;
}
