// What colours mean. The hues are Paul Tol's "light" scheme, made to stay distinct with colour-blindness
// and to carry dark text. Related causes share a hue, and a stall reason has the hue of its usual cause.

export const HUES = {
  blue: '#77aadd',
  cyan: '#99ddff',
  mint: '#44bb99',
  pear: '#bbcc33',
  olive: '#aaaa00',
  yellow: '#eedd88',
  orange: '#ee8866',
  pink: '#ffaabb',
  grey: '#c4c8cf',
};

/** @param {[string, string][]} groups A colour and the names that have it. */
function colourByName(groups) {
  const colours = new Map(
    groups.flatMap(([colour, names]) => names.split(' ').map((name) => [name, colour])),
  );
  return (/** @type {string} */ name) => colours.get(name) ?? HUES.grey;
}

export const causeColour = colourByName([
  [HUES.blue, 'memory_latency'],
  [HUES.cyan, 'memory_queue store_drain'],
  [HUES.olive, 'register_spill'],
  [HUES.mint, 'shared_memory'],
  [HUES.pink, 'barrier async_wait'],
  [HUES.orange, 'fp64_pipe tensor_pipe math_pipe'],
  [HUES.yellow, 'dependency'],
  [HUES.pear, 'instruction_fetch constant_cache'],
]);

export const stallColour = colourByName([
  [HUES.blue, 'long_scoreboard waitcnt'],
  [HUES.cyan, 'lg_throttle tex_throttle drain'],
  [HUES.mint, 'short_scoreboard mio_throttle'],
  [HUES.pink, 'barrier membar sleeping warpgroup_arrive gmma barrier_wait sleep_wait'],
  [HUES.orange, 'math_pipe_throttle dispatch_stall arbiter_win_ex_stall'],
  [HUES.yellow, 'wait alu_dependency internal_instruction'],
  [HUES.pear, 'no_instructions no_instruction_available imc_miss branch_resolving'],
]);

export const pipeColour = colourByName([
  [HUES.blue, 'lsu vmem flat'],
  [HUES.cyan, 'tex tma smem'],
  [HUES.mint, 'alu salu scalar'],
  [HUES.yellow, 'fma fp16 valu'],
  [HUES.orange, 'tensor matrix'],
  [HUES.olive, 'fp64 lds'],
  [HUES.pear, 'xu trans'],
  [HUES.pink, 'cbu adu branch'],
]);

/** For names with no meaning of their own, by rank. The rest are grey. */
export const RANKED_HUES = [HUES.blue, HUES.yellow, HUES.mint, HUES.orange, HUES.cyan, HUES.pink, HUES.pear];

/** From much less to much more. Blue against orange survives every common colour-blindness. */
export const DIVERGING = ['#5e9bd6', '#a9cbec', HUES.grey, '#f6c3a4', '#ee8866'];
