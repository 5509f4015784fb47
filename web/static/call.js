// Signed calls about this page's ticket, one at a time, since each needs the
// nonce from the answer to the one before.

import { sign } from "./key.js";

let nonce = document.querySelector("meta[name=tacit-nonce]")?.getAttribute("content") ?? "";

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

// A call that a busy server turns away is sent again, so that a task loses no gesture.
const MAX_WAITS = 3;

/**
 * @template View
 * @param {string} action
 * @param {string} body
 * @param {boolean} mayRepeat
 * @param {number} [waits]
 * @returns {Promise<View>}
 */
async function send(action, body, mayRepeat, waits = 0) {
  const path = `${location.pathname}/${action}`;
  const headers = { "Content-Type": "application/json", ...(await sign(path, nonce, body)) };
  const response = await fetch(path, { method: "POST", headers, body }).catch((cause) => {
    throw new Error("Tacit cannot be reached. Check your connection, and try again.", { cause });
  });
  const answer = await response.json().catch(() => ({}));
  nonce = answer.nonce ?? nonce;
  if (response.status === 409 && answer.nonce && mayRepeat) {
    return send(action, body, false);
  }
  const seconds = Number(response.headers.get("Retry-After"));
  if (seconds > 0 && waits < MAX_WAITS) {
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    // If the nonce is stale by then, the call was kept after all, and must not count twice.
    return send(action, body, false, waits + 1);
  }
  if (response.status === 410) {
    location.reload(); // The server's page says what to do next.
  }
  if (!response.ok) {
    const problem = answer.error_description ?? answer.error;
    throw new Error(problem ?? `Tacit answered with status ${response.status}. Try again in a moment.`);
  }
  return answer;
}

/**
 * @template View
 * @param {string} action
 * @param {object} [body]
 * @returns {Promise<View>}
 */
export function call(action, body = {}) {
  /** @type {Promise<View>} */
  const answer = queue.then(() => send(action, JSON.stringify(body), true));
  queue = answer.catch(() => {});
  return answer;
}
