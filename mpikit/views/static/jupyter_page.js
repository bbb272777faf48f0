// The only module that relies on how JupyterLab and Notebook 7 build their page.
// On any other page, these functions find nothing and do no harm.

// Where a widget's key lies in the address of its picture: see _KEY_BYTES in widget.py.
const KEY_START = "data:image/png;base64,".length + 44;
const KEY_END = KEY_START + 64;

const OUTPUT_BOX = "jp-OutputArea-output";
const LIGHT_TEXT = 140; // a level of green

/**
 * Yield each visible picture or table that may be a widget's, as `{ output, key }`.
 * Jupyter shows a PNG as an <img> with a data: address, and keeps the classes of an HTML output.
 */
export function* savedOutputs() {
  const tables = document.getElementsByClassName("mpikit-still");
  for (const found of /** @type {HTMLElement[]} */ ([...document.images, ...tables])) {
    // Jupyter styles all that is in the box of an HTML output, and replaces it at an update.
    const box = found.matches(".mpikit-still") ? found.closest(`.${OUTPUT_BOX}`) : null;
    const output = box instanceof HTMLElement ? box : found;
    if (output.style.display === "none") continue;
    const key = found.getAttribute("src")?.slice(KEY_START, KEY_END) ?? found.classList[1];
    yield { output, key };
  }
}

/** Hide an output that `savedOutputs` gave, and show a view where it was. */
export function showInPlace(output, view) {
  output.style.display = "none";
  if (output.classList.contains(OUTPUT_BOX)) {
    const box = Object.assign(document.createElement("div"), { className: OUTPUT_BOX });
    box.append(view);
    output.after(box);
  } else output.after(view);
}

/** Call a function whenever an output may have been added to the page. Return the observer. */
export function watchOutputs(callback) {
  const observer = new MutationObserver(callback);
  observer.observe(document.body, { childList: true, subtree: true });
  return observer;
}

/** Call a function whenever the theme changes, in Jupyter or in the browser. */
export function watchTheme(callback) {
  // JupyterLab names its theme on <body> once the theme's style sheet has loaded.
  const observer = new MutationObserver(callback);
  observer.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", callback);
}

/** Tell whether an element is shown in a dark theme, from the colour of its text. */
export function hasDarkTheme(target) {
  const [, green] = getComputedStyle(target).color.match(/[\d.]+/g);
  return Number(green) > LIGHT_TEXT;
}

const keyHandlers = new WeakMap();
const outerKeyHandlers = new WeakMap();

/**
 * Let an element see its keys before Jupyter does. If `handle(event)` returns true, Jupyter does
 * not get that key. Otherwise it would take the arrows to go to another cell.
 */
export function claimKeys(target, handle) {
  keyHandlers.set(target, handle);
}

/** The same for the keys of all that is in an element. These handlers are asked first. */
export function claimKeysWithin(container, handle) {
  outerKeyHandlers.set(container, handle);
}

// Notebook 7 acts on a key before it reaches the element, so only the window hears it early enough.
addEventListener("keydown", (event) => {
  const outer = event.composedPath().map((node) => outerKeyHandlers.get(node));
  const handlers = [...outer, keyHandlers.get(event.target)];
  if (handlers.some((handle) => handle?.(event))) event.stopImmediatePropagation();
}, { capture: true });
