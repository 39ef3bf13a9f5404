// Shortens C++ names to the part that tells them apart:
//   void cutlass::Kernel<cutlass::gemm::Fused<cutlass::Shape<64, 64>, ...>>(Params)  ->  cutlass::Kernel<Fused<…>>

const OPENERS = '<([{';
const CLOSERS = '>)]}';
const DEEPEST_KEPT = 3;

/**
 * Calls back with each character's index and nesting. A bracket counts as outside itself.
 * @param {string} text
 * @param {(index: number, depth: number) => void} visit
 */
function walkBrackets(text, visit) {
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    if (CLOSERS.includes(text[index]) && depth > 0) depth--;
    visit(index, depth);
    if (OPENERS.includes(text[index])) depth++;
  }
}

/**
 * Without the parameters, and without the return type that only templates carry.
 * @param {string} name
 */
function qualifiedName(name) {
  let parameters = name.length;
  /** @type {number[]} */
  const spaces = [];
  walkBrackets(name, (index, depth) => {
    if (depth > 0) return;
    if (name[index] === ' ') spaces.push(index);
    if (name[index] === '(' && /[\w>)\]]/.test(name.charAt(index - 1))) parameters = index;
  });
  const text = /\)( const)?$/.test(name) ? name.slice(0, parameters) : name;
  if (!text.endsWith('>')) return text;
  const end = text.includes('operator') ? text.indexOf('operator') : text.length;
  return text.slice((spaces.filter((index) => index < end).pop() ?? -1) + 1);
}

/**
 * @param {string} text
 * @param {number} deepest
 */
function collapsed(text, deepest) {
  let result = '';
  walkBrackets(text, (index, depth) => {
    if (depth <= deepest) result += text[index];
    else if (!result.endsWith('…')) result += '…';
  });
  return result;
}

/**
 * @param {string} name
 * @param {number} room The length to aim for.
 */
export function shortName(name, room = 80) {
  if (!/^[\w(]/.test(name)) return name;
  const text = qualifiedName(name.replaceAll('(anonymous namespace)::', ''));
  const start = text.indexOf('<');
  if (text.length <= room || start < 0) return text;
  const head = text.slice(0, start);
  const tail = text
    .slice(start)
    .replace(/\b\w+::(?=[\w{])/g, '')
    .replaceAll(' >', '>');
  for (let deepest = DEEPEST_KEPT; deepest > 0; deepest--) {
    const candidate = head + collapsed(tail, deepest);
    if (candidate.length <= room) return candidate;
  }
  const bare = collapsed(tail, 0);
  if (bare !== '<…>') return head + bare; // A method's name says more than its class's arguments.
  // A wrapper's first template argument is often the real name, so it outlasts the others.
  const outermost = collapsed(tail, 1);
  const cut = outermost.lastIndexOf(', ', room - head.length);
  return head + (cut > 0 ? `${outermost.slice(0, cut)}, …>` : outermost);
}

/**
 * A function's outermost C++ or Rust namespace, or its Go, Java or Python package.
 * @param {string} name
 */
export const packageOf = (name) =>
  /^(?:void |<)?(\w+(?=::)|[\w./-]+\/[\w-]+(?=\.)|\w+(?=\.))/.exec(name)?.[1];
