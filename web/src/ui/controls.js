// Form controls, all made of native elements so that the keyboard and screen readers work.

import { el } from './dom.js';

let groups = 0;

/**
 * @param {string} text
 * @param {() => void} onclick
 * @param {string} kind
 */
export const button = (text, onclick, kind = '') =>
  el('button', { type: 'button', class: kind || undefined, onclick }, text);

/**
 * Radio buttons drawn as one switch.
 * @param {string} label
 * @param {[value: string, text: string, hint?: string][]} options
 * @param {(value: string) => void} onPick
 */
export function segmented(label, options, onPick) {
  const name = `group-${groups++}`;
  const inputs = options.map(([value]) =>
    el('input', { type: 'radio', name, value, onchange: () => onPick(value) }),
  );
  const element = el(
    'div',
    { class: 'segmented', role: 'radiogroup', 'aria-label': label },
    options.map(([, text, title], index) => el('label', { title }, inputs[index], text)),
  );
  /** @param {string} value */
  const show = (value) => inputs.forEach((input) => (input.checked = input.value === value));
  return { element, show };
}

/**
 * @param {string} text
 * @param {string} title
 * @param {(isOn: boolean) => void} onSwitch
 */
export function checkbox(text, title, onSwitch) {
  const input = el('input', { type: 'checkbox', onchange: () => onSwitch(input.checked) });
  const show = (/** @type {boolean} */ isOn) => (input.checked = isOn);
  return { element: el('label', { class: 'check', title }, input, text), show };
}

/**
 * @param {string} label
 * @param {(text: string) => void} onType
 */
export function searchBox(label, onType) {
  const input = el('input', {
    type: 'search',
    placeholder: label,
    'aria-label': label,
    spellcheck: 'false',
    autocomplete: 'off',
    oninput: () => onType(input.value),
  });
  return input;
}

/**
 * @param {string} text
 * @param {{multiple?: boolean, kind?: string, onPick: (files: File[]) => void}} options
 */
export function filePicker(text, { multiple = true, kind = '', onPick }) {
  const input = el('input', {
    type: 'file',
    multiple,
    class: 'unseen',
    onchange: () => {
      const files = [...(input.files ?? [])];
      input.value = ''; // Or picking the same file again would do nothing.
      if (files.length > 0) onPick(files);
    },
  });
  return el('label', `button ${kind}`, input, text);
}

/**
 * A modal dialog that removes itself when closed.
 * @param {string} title
 * @param {Node[]} content
 */
export function openDialog(title, ...content) {
  const dialog = el(
    'dialog',
    { 'aria-label': title, onclose: () => dialog.remove() },
    el('h2', '', title),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
