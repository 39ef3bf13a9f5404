// Names in addresses. A path of C++ names can be longer than any link or proxy allows, so a long name is
// replaced by its hash. The server reads both forms (symbolizer/flame/selection.cc).

const LONGEST_SPELLED = 32;
const encoder = new TextEncoder();

/**
 * The name, or "." and its 32-bit FNV-1a hash.
 * @param {string} name
 */
export function shortKey(name) {
  if (name.length <= LONGEST_SPELLED) return name;
  const hash = encoder.encode(name).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return `.${(hash >>> 0).toString(16).padStart(8, '0')}`;
}
