// Keeps the last opened files in the browser, so that a reload shows the same view.
// Where storage is full or forbidden nothing is kept, and the page asks for the files again.

/** @typedef {{files: File[], base: File[]}} OpenedFiles */

const STORE = 'files';
const KEY = 'last';
const MOST_BYTES = 64 * 2 ** 20;

/**
 * @template Result
 * @param {IDBRequest<Result>} request
 * @returns {Promise<Result>}
 */
const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @param {(store: IDBObjectStore) => IDBRequest} use */
async function withStore(use) {
  try {
    const opening = indexedDB.open('gpusym');
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    const database = await settled(opening);
    const request = use(database.transaction(STORE, 'readwrite').objectStore(STORE));
    database.close();
    return await settled(request);
  } catch {
    return undefined;
  }
}

/** @param {OpenedFiles} opened */
export function keepFiles(opened) {
  const bytes = [...opened.files, ...opened.base].reduce((sum, file) => sum + file.size, 0);
  return withStore((store) => (bytes <= MOST_BYTES ? store.put(opened, KEY) : store.delete(KEY)));
}

/** @returns {Promise<OpenedFiles | undefined>} */
export const keptFiles = () => withStore((store) => store.get(KEY));
