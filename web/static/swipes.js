// The task of swiping cards. The rule for an answer is the plugin protocol's.

import { element } from "./page.js";

const MIN_SWIPE = 40;

/** By the protocol's numbers. */
const DIRECTIONS = new Map([
  [1, { name: "left", x: -1, y: 0, turn: "180deg" }],
  [2, { name: "right", x: 1, y: 0, turn: "0deg" }],
  [3, { name: "up", x: 0, y: -1, turn: "-90deg" }],
  [4, { name: "down", x: 0, y: 1, turn: "90deg" }],
]);

/**
 * Shows the first card, and returns what to tell of each event. That answers
 * with how many cards are left.
 * @param {number[]} swipes
 * @returns {(point: import("./capture.js").Point) => number}
 */
export function showSwipes(swipes) {
  const card = element("card");
  let index = 0;
  /** @type {{x: number, y: number} | undefined} */
  let start;
  const draw = () => {
    const way = DIRECTIONS.get(swipes[index]);
    card.hidden = !way;
    element("direction").textContent = `Swipe ${way?.name}`;
    element("arrow").style.rotate = way?.turn ?? "";
  };
  draw();
  return ({ type, x, y }) => {
    const way = DIRECTIONS.get(swipes[index]);
    start = type === "down" ? { x, y } : start;
    if (way && start) {
      const along = (x - start.x) * way.x + (y - start.y) * way.y;
      const across = Math.abs((x - start.x) * way.y + (y - start.y) * way.x);
      card.style.translate = type === "up" ? "" : `${along * way.x}px ${along * way.y}px`;
      if (type === "up" && along >= MIN_SWIPE && along > across) {
        index++;
        draw();
        if (!matchMedia("(prefers-reduced-motion: reduce)").matches) {
          const from = { translate: `${-100 * way.x}% ${-100 * way.y}%` };
          card.animate([from, { translate: "0 0" }], { duration: 140, easing: "ease-out" });
        }
      }
    }
    start = type === "up" ? undefined : start;
    return swipes.length - index;
  };
}
