// The two rows of sliders: those of `interact`, and those of the model clock.

import { element, slider } from "./dom.js";
import { duration, rate } from "./units.js";

// The model's sliders go by powers of ten. A range grows to include the value that it starts with.
const MODEL_SLIDERS = [
  { name: "latency", lowest: -7, highest: -3, describe: duration },
  { name: "bandwidth", lowest: 7, highest: 11, describe: rate },
];
const POWER_STEP = 0.1;

/** Make the sliders that change `settings.latency` and `.bandwidth`, and then call `onChange`. */
export function modelSliders(settings, onChange) {
  const labels = MODEL_SLIDERS.map(({ name, lowest, highest, describe }) => {
    const power = Math.log10(settings[name]);
    const output = element("output", {}, describe(settings[name]));
    const input = slider(name, {
      min: Math.min(lowest, power),
      max: Math.max(highest, power),
      step: POWER_STEP,
      value: power,
    });
    input.oninput = () => {
      settings[name] = 10 ** input.valueAsNumber;
      output.textContent = describe(settings[name]);
      onChange();
    };
    return element("label", {}, name, input, output);
  });
  return element("div", { class: "mpikit-bar" }, labels);
}

/**
 * Make the sliders of `interact`. Each stands for a list of values, and reports a place in it.
 * `model` is the widget's (see `Board` in widget.py), and `ended` says that its kernel has gone.
 */
export function interactSliders(model, ended) {
  const sliders = model.get("sliders").map(({ name, texts }) => listSlider(name, texts, send));
  const status = element("span", { class: "mpikit-status" });
  const labels = sliders.map(({ label }) => label);
  const bar = element("div", { class: "mpikit-bar mpikit-sliders" }, labels, status);

  function send() {
    model.set("chosen", sliders.map(({ input }) => input.valueAsNumber));
    model.save_changes();
  }

  function showStatus() {
    // A run looks current only when the kernel has said that it belongs to the chosen places.
    const outOfDate = String(model.get("chosen")) !== String(model.get("shown"));
    const running = (model.get("running") || outOfDate) && !ended.aborted;
    bar.classList.toggle("mpikit-running", running);
    if (ended.aborted) status.textContent = "Run the cell again to use the sliders.";
    else status.textContent = running ? "running…" : "";
    for (const { input } of sliders) input.disabled = ended.aborted;
  }

  function showPlacesAndStatus() {
    const places = model.get(ended.aborted ? "shown" : "chosen");
    sliders.forEach(({ moveTo }, index) => moveTo(places[index]));
    showStatus();
  }

  showPlacesAndStatus();
  model.on("change:chosen", showPlacesAndStatus); // perhaps in another view of this widget
  model.on("change:running change:shown", () => {
    if (ended.aborted) showPlacesAndStatus(); // a kernel may send one last run as it ends
    else showStatus(); // a live slider may be under the pointer, so it must not be moved
  });
  ended.addEventListener("abort", showPlacesAndStatus);
  return bar;
}

/** Make a slider with one place for each text. `onchange` is called when the reader lets go. */
function listSlider(name, texts, onchange) {
  const output = element("output");
  const input = slider(name, { min: 0, max: texts.length - 1, onchange });

  function moveTo(place) {
    input.value = place;
    input.ariaValueText = texts[place];
    output.textContent = texts[place];
  }

  input.oninput = () => moveTo(input.value);
  return { input, moveTo, label: element("label", {}, element("code", {}, name), input, output) };
}
