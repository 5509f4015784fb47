// Signed calls about this page's ticket, one at a time, since each needs the
// nonce from the answer to the one before.

import { sign } from "./key.js";

let nonce = document.querySelector("meta[name=tacit-nonce]")?.getAttribute("content") ?? "";

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * @template View
 * @param {string} action
 * @param {string} body
 * @param {boolean} mayRepeat
 * @returns {Promise<View>}
 */
async function send(action, body, mayRepeat) {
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
  if (response.status === 410) {
    location.reload(); // The server's page says what to do next.
  }
  if (!response.ok) {
    throw new Error(answer.error ?? `Tacit answered with status ${response.status}. Try again in a moment.`);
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
