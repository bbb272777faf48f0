// Shows each live widget in the place of its own saved picture: widget.py says why.

import { Board } from "./board.js";
import { element } from "./dom.js";
import { savedOutputs, showInPlace, watchOutputs } from "./jupyter_page.js";
import { addPrivateParts, readContent, readDiagram } from "./scene.js";
import { interactSliders } from "./sliders.js";

// One page can hold many notebooks and kernels, and runs these modules again for each. All that
// they share is in this registry. `live` has the widgets whose kernels can answer, by key, and
// widget_model.js keeps it up to date. `start` adds the rest.
//
// A notebook that was saved with its widget state runs the scripts of its own version. So if the
// form of the content changes, rename the registry and the event below, here and in that file.
const registry = (globalThis.mpikitBoards ??= { live: new Map() });

/** Begin to show this page's widgets, in place of any earlier copy of these modules. */
export function start(tables) {
  registry.createView = (widget) => createView(tables, widget);
  registry.replaceSavedOutputs = replaceSavedOutputs;
  registry.observer?.disconnect();
  registry.observer = watchOutputs(replaceSavedOutputs);
  replaceSavedOutputs();
  document.dispatchEvent(new Event("mpikit-boards-ready"));
}

/** Hide each saved picture or table whose widget is alive, and show that widget. */
function replaceSavedOutputs() {
  for (const { output, key } of savedOutputs()) {
    const widget = registry.live.get(key);
    if (widget) showInPlace(output, registry.createView(widget));
  }
}

/** Make one view of a widget. The signal `ended` is aborted once its kernel has gone. */
function createView(tables, widget) {
  const { model, ended } = widget;
  let content = readContent(decode(model.get("content")));
  let lacksValues = true;
  const board = new Board(tables, content.settings);
  board.timeline.zooming.kernel = { ended, ask: (view) => askForDetail(model, view) };
  ended.addEventListener("abort", () => board.timeline.redraw());
  const report = element("div", { class: "mpikit-report", "aria-live": "polite" });

  function load() {
    lacksValues = widget.private?.version !== content.version;
    if (!lacksValues) addPrivateParts(content.scenes, decode(widget.private.json));
    else for (const scene of content.scenes) scene.lack = ended.aborted ? "gone" : "waiting";
    board.element.hidden = content.scenes.length === 0;
    if (!board.element.hidden) board.load(content.scenes);
    report.innerHTML = content.report; // Python has escaped what the program wrote
    for (const link of report.querySelectorAll("a")) widget.connectLink(link);
  }

  function loadIfLacking() {
    if (lacksValues) load();
  }

  load();
  model.on("change:content", () => {
    content = readContent(decode(model.get("content")));
    load();
  });
  model.on("msg:custom", loadIfLacking);
  ended.addEventListener("abort", loadIfLacking);
  if (lacksValues && !ended.aborted) model.send("values");
  const sliders = model.get("sliders").length ? interactSliders(model, ended) : null;
  return element("div", { class: "mpikit-host" }, sliders, board.element, report);
}

/** Ask the kernel for the calls in a view: see `Zooming.kernel`. Every view hears the answer. */
function askForDetail(model, view) {
  const id = Math.random().toString(36);
  return new Promise((resolve) => {
    function listen({ answers, released }, [json]) {
      if (answers !== id) return;
      model.off("msg:custom", listen);
      const diagrams = JSON.parse(decode(json)).map((each) => each && readDiagram(each));
      resolve({ diagrams, released });
    }
    model.on("msg:custom", listen);
    model.send({ id, ...view });
  });
}

function decode(bytes) {
  return new TextDecoder().decode(bytes);
}
