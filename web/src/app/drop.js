// Files can be dropped anywhere on the page.

/** @param {(files: File[]) => void} onDrop */
export function acceptDrops(onDrop) {
  const { classList } = document.documentElement;
  const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes('Files');
  document.addEventListener('dragover', (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    classList.add('dropping');
  });
  document.addEventListener('dragleave', (event) => {
    if (!event.relatedTarget) classList.remove('dropping');
  });
  document.addEventListener('drop', (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    classList.remove('dropping');
    onDrop([...(event.dataTransfer?.files ?? [])]);
  });
}
