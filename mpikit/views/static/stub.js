// All the script that one widget carries. The rest is sent once, and may arrive before or after.

// One page can hold many notebooks and kernels. They share the widgets that are alive, by key.
const hub = (globalThis.mpikitWidgets ??= { live: new Map() });

// Offer the widget to its pictures, and abort `life` once the kernel can no longer answer for it.
async function register(model, life) {
  const key = model.get("key");
  const whole = await model.widget_manager.get_model(key); // anywidget's hides comm_live
  const end = () => life.abort();
  if (!whole.comm_live || life.signal.aborted) return end(); // as from a notebook's saved widget state
  whole.once("comm_live_update", end); // a restart, or a kernel that died

  // JupyterLab tells widgets nothing of a closed tab, a shutdown, or a restart from another window.
  const { kernel } = model.widget_manager;
  const onMessage = (_, { header }) => header.msg_type === "shutdown_reply" && end();
  kernel?.disposed.connect(end);
  kernel?.iopubMessage.connect(onMessage);

  const widget = { model, ended: life.signal };
  life.signal.addEventListener("abort", () => {
    kernel?.disposed.disconnect(end);
    kernel?.iopubMessage.disconnect(onMessage);
    if (hub.live.get(key) === widget) hub.live.delete(key);
  });
  hub.live.set(key, widget);
  hub.adopt?.();
}

export default () => {
  const life = new AbortController();
  return {
    initialize({ model }) {
      register(model, life);
      return () => life.abort();
    },
    render({ model, el }) {
      const show = () => el.append(hub.mount({ model, ended: life.signal }));
      if (hub.mount) show();
      else document.addEventListener("mpikit-script", show, { once: true });
    },
  };
};
