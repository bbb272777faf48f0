// Fits "Step through" into the window: the timeline above, and the code and the table below.

// Heights, in pixels
const AROUND_PANES = 215; // Jupyter's own bars, the tabs, the controls and the note
const PANES_HEIGHT = 335; // for twenty lines of code
const LEAST_PANES = 220;
const MOST_PANES = 640;
const LEAST_TIMELINE = 200;
const LANE_HEIGHT = 60; // that is scrolled into view

const LEAST_SCALE = 0.72; // of the timeline; smaller, its labels could not be read

/**
 * Divide the window's height, less `taken` pixels. A timeline that is too high is made smaller, and
 * after that it scrolls. stepper.css applies the sizes.
 * @param {import("./timeline.js").Timeline} timeline
 */
export function shareWindow({ element: frame, painted, tables }, panes, taken) {
  const lanes = painted.axisY + tables.sizes.axisHeight; // without the key
  const room = innerHeight - AROUND_PANES - taken;
  const contents = [...panes.children].map((pane) => pane.scrollHeight);
  const wanted = Math.min(PANES_HEIGHT, Math.max(...contents));
  const scale = Math.max(LEAST_SCALE, Math.min(1, (room - wanted) / lanes));
  const height = Math.min(lanes * scale, Math.max(LEAST_TIMELINE, room - LEAST_PANES));
  frame.style.setProperty("--mpikit-scale", String(scale));
  frame.style.setProperty("--mpikit-lanes", `${height / scale}px`);
  const left = Math.max(LEAST_PANES, Math.min(MOST_PANES, room - height));
  panes.style.setProperty("--mpikit-height", `${left}px`);
}

/** Scroll to a rank's lane, if the timeline is too high to be shown whole. */
export function revealLane({ element: frame, painted }, rank) {
  const top = painted.laneNames[rank]?.top ?? 0;
  frame.scrollTop = Math.min(
    Math.max(frame.scrollTop, top + LANE_HEIGHT - frame.clientHeight),
    top,
  );
}
