// The only script that each widget carries. It imports nothing: the other modules are sent once
// for each kernel, and may arrive before or after it.
//
// This is the only module that relies on the insides of ipywidgets and of JupyterLab's kernel
// connection: `widget_manager` with its `rendermime`, `comm_live`, and the kernel's signals.

// Shared with notebook.js, which describes it.
const registry = (globalThis.mpikitBoards ??= { live: new Map() });

/** Keep a widget in the registry while its kernel can answer for it, and then abort `life`. */
async function register(widget, life) {
  const { model } = widget;
  const key = model.get("key");
  const end = () => life.abort();
  const fullModel = await model.widget_manager.get_model(key); // anywidget's own hides comm_live
  if (!fullModel.comm_live || life.signal.aborted) {
    end(); // it comes from a notebook's saved widget state
    return;
  }
  fullModel.once("comm_live_update", end); // a restart, or a kernel that died

  // JupyterLab tells widgets nothing of a closed tab, a shutdown, or a restart from another window.
  const { kernel } = model.widget_manager;
  const endOnShutdown = (_, message) => {
    if (message.header.msg_type === "shutdown_reply") end();
  };
  kernel?.disposed.connect(end);
  kernel?.iopubMessage.connect(endOnShutdown);

  life.signal.addEventListener("abort", () => {
    kernel?.disposed.disconnect(end);
    kernel?.iopubMessage.disconnect(endOnShutdown);
    if (registry.live.get(key) === widget) registry.live.delete(key);
  });
  registry.live.set(key, widget);
  registry.replaceSavedOutputs?.();
}

/** Have a relative link open as one in an ordinary output does, or else leave only its words. */
async function connectLink(model, link) {
  const { resolver, linkHandler } = model.widget_manager.rendermime ?? {};
  if (!resolver || !linkHandler) {
    link.replaceWith(link.textContent);
    return;
  }
  const { hash } = link;
  const path = await resolver.resolveUrl(link.getAttribute("href").replace(hash, ""));
  linkHandler.handleLink(link, decodeURIComponent(path), hash);
  link.href = await resolver.getDownloadUrl(path) + hash;
}

/** Give anywidget its hooks. `render` runs only where it is shown as an ordinary widget. */
export default function () {
  const life = new AbortController();
  // `private` is the latest message with the values of variables: see widget.py.
  const widget = { model: null, ended: life.signal, private: null };
  widget.connectLink = (link) => connectLink(widget.model, link);
  return {
    initialize({ model }) {
      widget.model = model;
      model.on("msg:custom", ({ version }, [json]) => {
        if (version !== undefined) widget.private = { version, json }; // otherwise it is detail
      });
      register(widget, life);
      return () => life.abort();
    },
    render({ el }) {
      const show = () => el.append(registry.createView(widget));
      if (registry.createView) show();
      else document.addEventListener("mpikit-boards-ready", show, { once: true });
    },
  };
}
