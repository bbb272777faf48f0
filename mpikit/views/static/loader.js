// Imports the other modules where they have no address: in a widget, or in a page that is one file.
// scripts.py sends this file's text, followed by a call of its function.

const RELATIVE_IMPORT = /from "\.\/(\w+\.js)";/g;

/**
 * Import a module, and all that it imports, from their texts. They must not import in a circle.
 * @param {Record<string, string>} sources the text of each module, by the name of its file
 * @param {string} entry the name of the one to import
 */
export function importFrom(sources, entry) {
  const addresses = new Map();

  function addressOf(name) {
    if (!addresses.has(name)) {
      const code = sources[name].replace(RELATIVE_IMPORT, (_, other) => {
        return `from "${addressOf(other)}";`;
      });
      const named = `${code}//# sourceURL=mpikit/${name}\n`; // for tracebacks and the debugger
      addresses.set(name, URL.createObjectURL(new Blob([named], { type: "text/javascript" })));
    }
    return addresses.get(name);
  }

  return import(addressOf(entry));
}
