// Runs the test files that the arguments name. Unlike "node --test" it uses one process, so they share a browser.

import { pathToFileURL } from 'node:url';

await Promise.all(process.argv.slice(2).map((path) => import(pathToFileURL(path).href)));
