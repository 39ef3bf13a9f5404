// The view lives in the address's fragment, which no server sees and an offline file has too.

/** What is open. */
const ORIGIN = {
  example: '',
  file: /** @type {string[]} */ ([]),
  base: /** @type {string[]} */ ([]),
  window: /** @type {string[]} */ ([]),
  query: '',
  from: '',
  to: '',
  gpu: '',
  model: '',
  type: '',
};

/** How it is shown. */
const VIEW = {
  tab: '',
  kernel: '',
  nth: '',
  finding: '',
  pc: '',
  line: '',
  rows: '',
  view: '',
  colour: '',
  measure: '',
  invert: '',
  callers: '',
  search: '',
  nodes: '',
  zoom: /** @type {string[]} */ ([]),
  find: '',
  entry: '',
};

/** @typedef {typeof ORIGIN & typeof VIEW} State */

/** @param {string} fragment */
function parse(fragment) {
  const parameters = new URLSearchParams(fragment.slice(1));
  const entries = Object.entries({ ...ORIGIN, ...VIEW }).map(([name, fallback]) => [
    name,
    Array.isArray(fallback) ? parameters.getAll(name) : (parameters.get(name) ?? ''),
  ]);
  return /** @type {State} */ (Object.fromEntries(entries));
}

/** @param {Partial<State>} state */
function fragmentOf(state) {
  const pairs = Object.entries(state).flatMap(([name, value]) =>
    (Array.isArray(value) ? value : value ? [value] : []).map((each) => [name, each]),
  );
  return `#${new URLSearchParams(pairs)}`;
}

/**
 * @param {State} state
 * @param {string[]} zoom
 */
export const graphRequest = ({ view, invert, nodes }, zoom = []) => ({
  view,
  invert: Boolean(invert),
  zoom,
  maxNodes: nodes,
});

export class ViewState {
  current = parse(location.hash);
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    addEventListener('popstate', () => {
      this.current = parse(location.hash);
      onChange();
    });
  }

  /** Equal for all views of one profile. */
  get origin() {
    return fragmentOf({ ...this.current, ...VIEW });
  }

  /**
   * A step that Back undoes.
   * @param {Partial<State>} change
   */
  go(change) {
    this.#apply(change, 'pushState');
  }

  /**
   * A small change, such as typing, that Back skips.
   * @param {Partial<State>} change
   */
  adjust(change) {
    this.#apply(change, 'replaceState');
  }

  /**
   * Opens something else, with the same GPU.
   * @param {Partial<State>} origin
   */
  open(origin) {
    const { gpu, model } = this.current;
    this.go({ ...ORIGIN, ...VIEW, gpu, model, ...origin });
  }

  /**
   * A link to the current view with one change.
   * @param {Partial<State>} change
   */
  hrefWith(change) {
    return fragmentOf({ ...this.current, ...change });
  }

  /**
   * A link to another view of the same profile.
   * @param {Partial<State>} view
   */
  hrefTo(view) {
    return this.hrefWith({ ...VIEW, ...view });
  }

  /**
   * @param {Partial<State>} change
   * @param {'pushState' | 'replaceState'} method
   */
  #apply(change, method) {
    const fragment = this.hrefWith(change);
    if (fragment !== (location.hash || '#')) history[method](null, '', fragment);
    this.current = { ...this.current, ...change };
    this.#onChange();
  }
}
