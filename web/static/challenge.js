// The challenge page. The server says which screen comes next, and never a score.

import { call } from "./call.js";
import { act, element, every, kindHere, showProblem, showScreen, withText } from "./page.js";
import { runTask } from "./task.js";

/**
 * @typedef {import("./task.js").TaskView & {
 *   purpose: "prompt" | "sign-in" | "approve" | "teach",
 *   request: {service?: string, host?: string, account?: string, client?: string, origin?: string},
 *   users?: string[], why?: string, problem?: string, retry?: boolean, phone?: boolean,
 *   approval?: string, return?: string, window?: string, qr?: string, link?: string
 * }} View
 */

const POLL_MS = 1000;

/** @type {Record<string, string>} */
const WHY = {
  mismatch: "That did not look like you. It happens, most often with another device or the other hand.",
  unsure: "Tacit could not tell from that.",
  unenrolled: "Tacit has not learnt how you move in this browser.",
  unavailable: "Tacit cannot check movement just now.",
  unpaired: "This browser is new to Tacit. A code pairs it.",
  "no-tries": "There have been too many tries without a match. A code gives this browser's tries back.",
  "codes-only": "This request needs a code.",
  teaching: "Tacit learns only after a code has shown that it is you.",
};

/** @type {View} */
let view;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let poller;

function showRequest() {
  const { service, host, account, client, origin } = view.request;
  const facts = { User: view.user, Service: service, Application: client, Account: account, Host: host, From: origin };
  const rows = Object.entries(facts).flatMap(([name, value]) =>
    value ? [withText("dt", name), withText("dd", value)] : [],
  );
  element("request").replaceChildren(...rows);
  element("request").hidden = rows.length === 0;
}

function showUsers() {
  const buttons = (view.users ?? []).map((name) => {
    const button = withText("button", `Continue as ${name}`);
    button.className = "primary";
    button.onclick = step("choose", () => ({ name }));
    return button;
  });
  element("users").replaceChildren(...buttons);
  element("stranger").hidden = buttons.length > 0;
  element("pairing").hidden = view.purpose !== "sign-in";
  element("pairing", HTMLDetailsElement).open ||= buttons.length === 0;
}

/**
 * @param {string} id
 * @param {string | false | undefined} path
 */
function showLink(id, path) {
  element(id).hidden = !path;
  element(id, HTMLAnchorElement).href = path || "/";
}

/**
 * @param {View} next
 * @param {string} [screen] overrides the server's, for a choice that is the page's alone.
 */
function show(next, screen = next.screen) {
  view = next;
  clearTimeout(poller);
  const passed = screen === "passed";
  const onward = view.purpose === "teach" ? view.window : !view.window && view.return;
  if (passed && onward) {
    location.replace(onward);
    return;
  }
  showRequest();
  showProblem(view.problem);
  if (screen === "identify") {
    showUsers();
  }
  element("why").textContent = WHY[view.why ?? ""] ?? "";
  element("retry").hidden = !view.retry && view.screen !== "ready";
  element("retry").textContent = view.retry ? "Try the task again" : "Do the task instead";
  element("teach-offer").hidden = !["mismatch", "unenrolled", "unpaired"].includes(view.why ?? "");
  for (const button of every("[data-phone]")) {
    button.hidden = !view.phone;
  }
  element("approve").hidden = !view.approval;
  element("approval").textContent = view.approval ?? "";
  element("elsewhere").hidden = view.purpose !== "approve";
  element("refuse").hidden = !["prompt", "approve"].includes(view.purpose) || !["ready", "code"].includes(screen);
  showLink("continue", view.return);
  showLink("window", view.window);
  showLink("cancel", !passed && view.return);
  showScreen(screen, view);
}

/**
 * @param {string} action
 * @param {() => object} [body]
 */
function step(action, body) {
  return act(async () => show(await call(action, body?.())));
}

/** @param {string} id */
function takeValue(id) {
  const input = element(id, HTMLInputElement);
  const { value } = input;
  input.value = "";
  return value;
}

async function start() {
  try {
    const { view: next, left } = await runTask(view, 1);
    show(left && next.why === "unsure" ? { ...next, why: undefined } : next);
  } catch (error) {
    show(view, "code");
    throw error;
  }
}

function waitForPhone() {
  poller = setTimeout(async () => {
    /** @type {View | undefined} */
    const next = await call("poll").catch(() => undefined);
    if (next && ["passed", "refused"].includes(next.screen)) {
      show(next);
    } else if (element("back").checkVisibility()) {
      waitForPhone();
    }
  }, POLL_MS);
}

async function handOver() {
  show(await call("phone"), "phone");
  element("qr", HTMLImageElement).src = `data:image/png;base64,${view.qr}`;
  element("link").textContent = view.link ?? "";
  if (view.purpose === "sign-in") {
    waitForPhone();
  }
}

const open = step("open", () => ({ kind: kindHere }));

element("pair-form").onsubmit = step("pair", () => ({
  name: element("name", HTMLInputElement).value.trim(),
  code: takeValue("pair-code"),
}));
element("code-form").onsubmit = act(async () => {
  const teach = !element("teach-offer").hidden && element("teach", HTMLInputElement).checked;
  /** @type {View} */
  const next = await call("code", { code: takeValue("code"), teach });
  show(next, next.problem ? "code" : next.screen);
});
element("start").onclick = element("retry").onclick = act(start);
element("use-code").onclick = act(() => show({ ...view, problem: undefined }, "code"));
element("refuse").onclick = step("refuse");
element("back").onclick = open;
for (const button of every("[data-phone]")) {
  button.onclick = act(handOver);
}

open();
