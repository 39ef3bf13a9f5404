// The page's entry point. docs/page.md says how the folders fit together.

import { App } from './app/app.js';
import { offlineHost } from './app/offline_host.js';
import { ServedHost } from './app/served_host.js';
import { isOfflineFile } from './data/offline_profile.js';

new App((app) => (isOfflineFile() ? offlineHost(app) : new ServedHost(app)));
