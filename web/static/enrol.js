// The enrolment page. The server says which screen comes next.

import { call } from "./call.js";
import { act, element, kindHere, showScreen, withText } from "./page.js";
import { runTask } from "./task.js";

/**
 * @typedef {import("./task.js").TaskView & {
 *   token: string, secret?: string, totpUrl?: string, qr?: string, recoveryCodes?: string[], replaces?: boolean
 * }} View
 */

/** Each piece has the plugin build the profile anew, so it gets several gestures at once. */
const GESTURES = 5;

/** @type {View} */
let view;

/** @param {View} next */
function show(next) {
  view = next;
  history.replaceState(null, "", `/enrol/${view.token}`);
  if (view.screen === "factor") {
    element("qr", HTMLImageElement).src = `data:image/png;base64,${view.qr}`;
    element("secret").textContent = view.secret?.match(/.{1,4}/g)?.join(" ") ?? "";
    element("totp-link", HTMLAnchorElement).href = view.totpUrl ?? "";
  }
  const codes = view.recoveryCodes ?? [];
  element("recovery-codes").replaceChildren(...codes.map((code) => withText("li", code)));
  const file = [`Tacit recovery codes for ${view.user} at ${location.host}`, ...codes, ""].join("\n");
  element("download", HTMLAnchorElement).href = `data:text/plain,${encodeURIComponent(file)}`;
  element("progress", HTMLProgressElement).value = view.progress ?? 0;
  element("start").textContent = view.progress ? "Carry on" : "Start";
  element("replaces").hidden = !view.replaces;
  showScreen(view.screen, view);
}

/**
 * @param {string} action
 * @param {() => object} [body]
 */
const step = (action, body) => act(async () => show(await call(action, body?.())));

element("agree").onclick = step("consent", () => ({ agreed: true }));
element("decline").onclick = step("consent", () => ({ agreed: false }));
element("code-form").onsubmit = step("code", () => ({ code: element("code", HTMLInputElement).value }));
element("saved").onclick = step("acknowledge");
element("start").onclick = act(async () => {
  try {
    view = (await runTask(view, GESTURES)).view;
  } finally {
    show(view);
  }
});

step("open", () => ({ kind: kindHere }))();
