// Runs a task: shows it, and sends the evidence in pieces until the server has
// enough, the time is up, or the person leaves.

import { call } from "./call.js";
import { askForMotion, Capture } from "./capture.js";
import { element, showScreen } from "./page.js";
import { showSwipes } from "./swipes.js";
import { showTargets } from "./targets.js";

/** So many events are sent even without a click, far below the server's limit. */
const MAX_HELD = 4000;
const SHIELD_MS = 700;

/**
 * @typedef {object} TaskView
 * @property {string} screen
 * @property {import("./page.js").Kind} kind
 * @property {string} [user]
 * @property {boolean} [motion]
 * @property {number} [progress]
 * @property {{targets?: import("./targets.js").Target[], swipes?: number[], limitMs: number}} [task]
 */

/**
 * Returns the last view, and whether the task was left by choice.
 * @template {TaskView} View
 * @param {View} before
 * @param {number} gestures is how many go into one piece of evidence.
 * @returns {Promise<{view: View, left: boolean}>}
 */
export async function runTask(before, gestures) {
  if (before.motion) {
    await askForMotion();
  }
  const arena = element("arena");
  const bar = element("task-progress", HTMLProgressElement);
  element("target").hidden = element("card").hidden = true;
  bar.value = before.progress ?? 0;
  showScreen("task", before);

  /** @type {View} */
  let view = await call("start", { width: arena.clientWidth, height: arena.clientHeight });
  const { task, screen: running } = view;
  if (!task) {
    return { view, left: false };
  }

  const stop = new AbortController();
  const { signal } = stop;
  let wake = () => {};
  let finished = 0;
  /** @type {"left" | "over" | undefined} */
  let end;
  const endAs = (/** @type {typeof end} */ how) => {
    end ??= how;
    stop.abort();
    wake();
  };

  const onPoint = task.swipes ? showSwipes(task.swipes) : showTargets(task.targets ?? []);
  const capture = new Capture(arena, { touch: !!task.swipes, motion: !!view.motion, signal }, (point) => {
    const remaining = onPoint(point);
    if (point.type === "up") {
      finished++;
      wake();
      if (remaining === 0) {
        endAs("over");
      }
    }
  });
  element("leave").addEventListener("click", () => endAs("left"), { signal });
  document.addEventListener("keydown", (event) => event.key === "Escape" && endAs("left"), { signal });
  const began = performance.now();
  const ticker = setInterval(() => {
    if (task.limitMs > 0) {
      bar.value = (performance.now() - began) / task.limitMs;
      if (bar.value >= 1) {
        endAs("over");
      }
    }
    wake();
  }, 50);

  try {
    while (view.screen === running && (!end || capture.size > 0)) {
      if (capture.size > 0 && (end || finished >= gestures || capture.size >= MAX_HELD)) {
        finished = 0;
        view = await call("evidence", capture.take());
        bar.value = view.progress ?? bar.value;
      } else {
        await new Promise((resolve) => {
          wake = () => resolve(undefined);
        });
      }
    }
    if (view.screen === running && task.limitMs > 0) {
      view = await call("finish");
    }
    return { view, left: end === "left" };
  } finally {
    clearInterval(ticker);
    stop.abort();
    const shield = document.body.appendChild(Object.assign(document.createElement("div"), { className: "shield" }));
    shield.onmousedown = (event) => event.preventDefault();
    setTimeout(() => shield.remove(), SHIELD_MS);
  }
}
