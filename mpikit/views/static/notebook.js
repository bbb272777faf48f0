// Puts each live widget in the place of its own picture: widget.py says why.
// A page runs this script again for every kernel and every reopened notebook, so it keeps no state.

const hub = (globalThis.mpikitWidgets ??= { live: new Map() });

// One view of a widget. `ended` is aborted once its kernel has gone: see stub.js.
function mount({ model, ended }) {
  const board = new Board();
  const report = h("div", { class: "mpikit-report", "aria-live": "polite" });
  const load = () => {
    const content = JSON.parse(new TextDecoder().decode(model.get("content")));
    board.element.hidden = !content.scenes.length;
    if (content.scenes.length) board.load(content);
    report.innerHTML = content.report; // findings.py escapes what the program wrote
  };
  const sliders = model.get("knobs").length > 0 && knobs(model, ended);
  const host = h("div", { class: "mpikit-host" }, sliders, board.element, report);
  load();
  model.on("change:content", load);
  return host;
}

// The sliders of `interact`. Each stands for a list of values, and reports a place in it.
function knobs(model, ended) {
  const send = () => {
    model.set("chosen", all.map(({ input }) => +input.value));
    model.save_changes();
  };
  const all = model.get("knobs").map(([name, texts]) => knob(name, texts, send));
  const status = h("span", { class: "mpikit-status" });
  const bar = h("div", { class: "mpikit-bar mpikit-knobs" }, all.map(({ label }) => label), status);
  // A run looks current only when the kernel has said that it belongs to the chosen places.
  const describe = () => {
    const behind = model.get("running") || String(model.get("chosen")) !== String(model.get("shown"));
    const running = behind && !ended.aborted;
    bar.classList.toggle("mpikit-running", running);
    status.textContent = ended.aborted ? "Run the cell again to use the sliders." : running ? "running…" : "";
    for (const { input } of all) input.disabled = ended.aborted;
  };
  const refresh = () => {
    const places = model.get(ended.aborted ? "shown" : "chosen");
    all.forEach(({ moveTo }, index) => moveTo(places[index]));
    describe();
  };
  refresh();
  model.on("change:chosen", refresh); // perhaps in another view of this widget
  // A live slider may be under the pointer, and stays. A kernel may send a last run as it ends.
  model.on("change:running change:shown", () => (ended.aborted ? refresh() : describe()));
  ended.addEventListener("abort", refresh);
  return bar;
}

function knob(name, texts, onchange) {
  const value = h("output");
  const input = slider(name, { min: 0, max: texts.length - 1, onchange });
  const moveTo = (place) => {
    input.value = place;
    value.textContent = input.ariaValueText = texts[place];
  };
  input.oninput = () => moveTo(input.value);
  return { input, moveTo, label: h("label", {}, h("code", {}, name), input, value) };
}

function adopt() {
  const tables = document.getElementsByClassName("mpikit-still");
  for (const still of [...document.images, ...tables]) {
    if (still.style.display === "none") continue; // it has its widget already
    // In an image, the name lies past "data:image/png;base64," and the PNG's header.
    const widget = hub.live.get(still.getAttribute("src")?.slice(66, 130) ?? still.classList[1]);
    if (!widget) continue;
    still.style.display = "none";
    still.after(mount(widget));
  }
}

hub.observer?.disconnect(); // an earlier kernel's
hub.observer = new MutationObserver(adopt);
hub.observer.observe(document.body, { childList: true, subtree: true });
Object.assign(hub, { adopt, mount });
adopt();
document.dispatchEvent(new Event("mpikit-script"));

export default {};
