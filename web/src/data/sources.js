// Source files that the reader dropped on the page. They stay in the browser.

import { baseName } from '../ui/format.js';

export class Sources {
  /** @type {Map<string, string[]>} */
  #lines = new Map();

  /** @param {File[]} files */
  async add(files) {
    for (const file of files) this.#lines.set(file.name, (await file.text()).split(/\r\n?|\n/));
  }

  /**
   * A browser reveals no folders, so the file's name has to do.
   * @param {string} path
   */
  linesOf(path) {
    return this.#lines.get(baseName(path));
  }
}
