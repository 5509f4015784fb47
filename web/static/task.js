// Runs the tasks: shows each, and sends the evidence in pieces until the server has
// enough, the time is up, or the person leaves.

import { call } from "./call.js";
import { askForMotion, Capture } from "./capture.js";
import { Frame } from "./frame.js";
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
 * @property {Task} [task]
 */

/**
 * @typedef {object} Task
 * @property {import("./targets.js").Target[]} [targets]
 * @property {number[]} [swipes]
 * @property {string} [seed] is in base64. With it come a plugin and a title.
 * @property {string} [plugin]
 * @property {string} [title]
 * @property {boolean} [shadow] says that the plugin has no say.
 * @property {number} limitMs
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
  element("target").hidden = element("card").hidden = true;
  element("task-progress", HTMLProgressElement).value = before.progress ?? 0;
  showScreen("task", before);

  /** @type {{view: View, left: boolean}} */
  let last = { view: await call("start", { width: arena.clientWidth, height: arena.clientHeight }), left: false };
  try {
    while (last.view.task && !last.left) {
      last = await answer(last.view, last.view.task, gestures);
    }
    return last;
  } finally {
    const shield = document.body.appendChild(Object.assign(document.createElement("div"), { className: "shield" }));
    shield.onmousedown = (event) => event.preventDefault();
    setTimeout(() => shield.remove(), SHIELD_MS);
  }
}

/**
 * Runs one task. The view that it returns has the next, if there is one.
 * @template {TaskView} View
 * @param {View} view
 * @param {Task} task
 * @param {number} gestures
 * @returns {Promise<{view: View, left: boolean}>}
 */
async function answer(view, task, gestures) {
  const running = view.screen;
  // In a try, the page of a plugin in shadow can end its own task and no more.
  const aside = task.shadow && task.limitMs > 0;
  const bar = element("task-progress", HTMLProgressElement);
  bar.value = view.progress ?? 0;
  element("target").hidden = element("card").hidden = true;
  element("task-title").textContent = task.title ?? (task.swipes ? "Swipe as shown" : "Click each dot");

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

  /** @param {"step" | "done" | "leave"} word */
  const hear = (word) => {
    finished++;
    wake();
    if (word !== "step") {
      endAs(word === "done" || aside ? "over" : "left");
    }
  };
  const capture = task.seed ? new Frame(element("arena"), task, signal, hear) : builtIn(view, task, signal, hear);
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
    view = { ...view, task: undefined };
    while (view.screen === running && !view.task && (!end || capture.size > 0)) {
      if (capture.size > 0 && (end || finished >= gestures || capture.size >= MAX_HELD)) {
        finished = 0;
        try {
          view = await call("evidence", capture.take());
        } catch (error) {
          if (!aside) {
            throw error;
          }
          endAs("over");
          break;
        }
        bar.value = view.progress ?? bar.value;
      } else {
        await new Promise((resolve) => {
          wake = () => resolve(undefined);
        });
      }
    }
    // Leaving gives up the tasks to come as well.
    while (view.screen === running && task.limitMs > 0 && (!view.task || end === "left")) {
      view = await call("finish");
    }
    return { view, left: end === "left" };
  } finally {
    clearInterval(ticker);
    stop.abort();
  }
}

/**
 * @param {TaskView} view
 * @param {Task} task
 * @param {AbortSignal} signal
 * @param {(word: "step" | "done") => void} hear
 */
function builtIn(view, task, signal, hear) {
  const onPoint = task.swipes ? showSwipes(task.swipes) : showTargets(task.targets ?? []);
  return new Capture(element("arena"), { touch: !!task.swipes, motion: !!view.motion, signal }, (point) => {
    const remaining = onPoint(point);
    if (point.type === "up") {
      hear(remaining === 0 ? "done" : "step");
    }
  });
}
