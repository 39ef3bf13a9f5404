// Builds elements. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {Node | string | false | null | undefined | 0} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/** @param {(Child | Child[])[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));

/**
 * @param {Element} element
 * @param {string | Attributes} attributes A string is the class. A function under "onx" listens to "x".
 */
function assign(element, attributes) {
  const all = typeof attributes === 'string' ? { class: attributes || undefined } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? '' : `${value}`);
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes
 * @param {(Child | Child[])[]} children Falsy ones are left out.
 */
export function el(tag, attributes = '', ...children) {
  const element = document.createElement(tag);
  assign(element, attributes);
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes
 */
export function svg(tag, attributes) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  assign(element, attributes);
  return element;
}

/**
 * Replaces the children.
 * @param {ParentNode} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of present(children)) parent.append(child);
}

/**
 * The policy forbids style attributes, but not this.
 * @template {HTMLElement} Styled
 * @param {Styled} element
 * @param {Partial<CSSStyleDeclaration>} style
 */
export function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

/**
 * Nothing, unless the address is a web address.
 * @param {string | undefined} url
 * @param {string} text
 */
export function externalLink(url, text) {
  if (!url || !/^https?:\/\//i.test(url)) return null;
  return el('a', { class: 'external', href: url, target: '_blank', rel: 'noopener noreferrer' }, text);
}

/** @param {[string, Child][]} pairs Those with no value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  if (known.length === 0) return null;
  return el(
    'dl',
    'facts',
    known.map(([term, value]) => el('div', '', el('dt', '', term), el('dd', '', value))),
  );
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = el(
    'tr',
    '',
    headings.map((heading) => el('th', { scope: 'col' }, heading)),
  );
  const body = rows.map((cells) =>
    el(
      'tr',
      '',
      cells.map((cell) => el('td', '', cell)),
    ),
  );
  return el('div', 'table', el('table', '', el('thead', '', head), el('tbody', '', body)));
}
