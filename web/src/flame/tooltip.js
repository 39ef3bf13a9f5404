// A tooltip whose links can be clicked. It follows the pointer until the pointer rests; then it stays for as
// long as the pointer heads for it, so that it is never in the way of exploring.

import { el, fill } from '../ui/dom.js';

const GAP = 14;
const REST_MS = 250;

export class Tooltip {
  element = el('div', { class: 'tooltip', role: 'tooltip', hidden: true });
  /** @type {unknown} */
  #subject;
  #timer = 0;
  #distance = 0;

  constructor() {
    this.element.addEventListener('pointerenter', () => clearTimeout(this.#timer));
    this.element.addEventListener('pointerleave', () => this.hide());
  }

  /**
   * @param {PointerEvent} event
   * @param {unknown} subject What is under the pointer; undefined for nothing.
   * @param {() => Node} describe
   */
  point(event, subject, describe) {
    clearTimeout(this.#timer);
    const distance = this.#distanceTo(event);
    const approaching = this.element.classList.contains('settled') && distance <= this.#distance;
    this.#distance = distance;
    if (!approaching) this.#follow(event, subject, describe);
    else if (distance > 0 && subject !== this.#subject) {
      this.#timer = setTimeout(() => this.#follow(event, subject, describe), REST_MS);
    }
  }

  hide() {
    clearTimeout(this.#timer);
    this.#subject = undefined;
    this.element.hidden = true;
    this.element.classList.remove('settled');
  }

  /**
   * @param {PointerEvent} event
   * @param {unknown} subject
   * @param {() => Node} describe
   */
  #follow(event, subject, describe) {
    if (subject === undefined) return this.hide();
    const { element } = this;
    if (subject !== this.#subject) fill(element, describe());
    this.#subject = subject;
    element.hidden = false;
    element.classList.remove('settled');
    const { clientWidth, clientHeight } = document.documentElement;
    const { clientX: x, clientY: y } = event;
    const { offsetWidth: width, offsetHeight: height } = element;
    const left = x + GAP + width <= clientWidth ? x + GAP : Math.max(0, x - GAP - width);
    const top = Math.max(0, Math.min(y + GAP, clientHeight - height - GAP));
    element.style.translate = `${left}px ${top}px`;
    this.#distance = this.#distanceTo(event);
    this.#timer = setTimeout(() => element.classList.add('settled'), REST_MS);
  }

  /** @param {PointerEvent} event */
  #distanceTo({ clientX: x, clientY: y }) {
    const { left, right, top, bottom } = this.element.getBoundingClientRect();
    return Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
  }
}
