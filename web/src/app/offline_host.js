// The page as a file: one profile, and no server to ask.

import { sortFiles } from '../data/file_kinds.js';
import { offlineGlossary } from '../data/glossary.js';
import { OfflineProfile } from '../data/offline_profile.js';

/** @import { App, Host } from './app.js' */

/**
 * @param {App} app
 * @returns {Host}
 */
export function offlineHost(app) {
  const profile = new OfflineProfile();
  return {
    glossary: offlineGlossary(profile),
    open: async () => ({ profile }),
    async addFiles(files) {
      const { sources } = await sortFiles(files);
      await app.sources.add(sources);
      app.shell.tell(
        sources.length === files.length
          ? []
          : ['This saved page takes only source files. For other profiles or binaries, run "gpusym serve".'],
      );
      app.redraw();
    },
  };
}
