// Light or dark: the system's choice, until the reader makes one.

const KEY = 'gpusym-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

/** A sandboxed frame, where CI systems show HTML files, forbids storage. */
function storage() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

/**
 * Returns the function that switches.
 * @param {() => void} onChange
 */
export function startTheme(onChange) {
  const system = () => (systemIsDark.matches ? 'dark' : 'light');
  const { dataset } = document.documentElement;
  dataset.theme = storage()?.getItem(KEY) ?? system();
  systemIsDark.addEventListener('change', () => {
    dataset.theme = storage()?.getItem(KEY) ?? system();
    onChange();
  });
  return () => {
    dataset.theme = dataset.theme === 'dark' ? 'light' : 'dark';
    if (dataset.theme === system()) storage()?.removeItem(KEY);
    else storage()?.setItem(KEY, dataset.theme);
    onChange();
  };
}
