// Shows a plugin's own page, and records the events that it posts. The frame's origin
// is opaque, so it cannot reach the pairing key, the cookies or this page.

const ACTIONS = ["", "move", "down", "up", "wheel"];
const BUTTONS = ["", "left", "right", "other"];
const SENSORS = ["", "accelerometer", "gyroscope"];

/**
 * An event, with the columns of a trace. The server checks them all.
 * @typedef {{t: number, source: string, event?: string, button?: string, key?: string, data?: string}
 *   & Partial<Record<"x" | "y" | "z" | "pressure" | "area" | "width" | "height", number>>} Posted
 */

export class Frame {
  /** @type {Record<string, unknown[]>} */
  #held = {};
  #last = 0;

  /**
   * @param {HTMLElement} arena
   * @param {import("./task.js").Task} task
   * @param {AbortSignal} signal removes the frame.
   * @param {(word: "step" | "done" | "leave") => void} hear
   */
  constructor(arena, { plugin, title = "", seed = "" }, signal, hear) {
    const frame = Object.assign(document.createElement("iframe"), { src: `/task/${plugin}`, title });
    frame.sandbox.add("allow-scripts");
    const start = () => {
      frame.contentWindow?.postMessage({ seed: Array.from(atob(seed), (byte) => byte.charCodeAt(0)) }, "*");
      frame.focus();
    };
    frame.addEventListener("load", start, { signal, once: true });
    /** @param {MessageEvent} message */
    const listener = ({ source, data }) => {
      if (source !== frame.contentWindow) {
        return;
      }
      if (data === "step" || data === "done" || data === "leave") {
        hear(data);
      } else if (Number.isFinite(data?.t)) {
        this.#record(data);
      }
    };
    window.addEventListener("message", listener, { signal });
    signal.addEventListener("abort", () => frame.remove());
    arena.append(frame);
  }

  /** @param {Posted} posted */
  #record({ t, source, event = "", x, y, z, button = "", pressure = 0, area = 0, width = 0, height = 0, key, data }) {
    t = this.#last = Math.max(this.#last, Math.round(t * 100) / 100);
    const action = ACTIONS.indexOf(event);
    const typed = new Map(
      Object.entries({
        mouse: [t, action, x, y, BUTTONS.indexOf(button)],
        touch: [t, action, x, y, pressure, area, width, height],
        motion: [t, SENSORS.indexOf(event), x, y, z],
        key: { t, action, key },
      }),
    ).get(source);
    const list = typed ? source : "opaque";
    this.#held[list] ??= [];
    this.#held[list].push(typed ?? { t, source, data });
  }

  get size() {
    return Object.values(this.#held).reduce((sum, events) => sum + events.length, 0);
  }

  /** Returns what was recorded since the last time. */
  take() {
    const evidence = this.#held;
    this.#held = {};
    return evidence;
  }
}
