// The demo's stand-in for an authenticator app, and its pointers to what comes next.

const panel = document.createElement("aside");
panel.hidden = true;
panel.setAttribute("aria-label", "Demo");
const line = panel.appendChild(document.createElement("p"));
document.body.append(panel);

/** @type {{screen?: string, user?: string, secret?: string, approval?: string, offers?: {code: boolean}}} */
let view = {};

/** @param {...(string | Node)} parts */
function say(...parts) {
  line.replaceChildren("Demo: ", ...parts);
  panel.hidden = false;
}

async function refresh() {
  const shown = view;
  const named = /** @type {HTMLInputElement | null} */ (document.querySelector("details[open] #name"))?.value;
  const user = shown.user ?? named;
  if (["finished", "codes-only"].includes(shown.screen ?? "") || shown.approval) {
    if (!line.querySelector("a")) {
      const textContent = shown.approval ? "see your score in the sample application" : "open the sample application";
      say("now ", Object.assign(document.createElement("a"), { href: "/demo/", textContent }), ".");
    }
    return;
  }
  if (
    !user ||
    !["factor", "code", "identify"].includes(shown.screen ?? "") ||
    (shown.offers?.code === false && !named)
  ) {
    panel.hidden = true;
    return;
  }
  const response = await fetch("/demo/code", { method: "POST", body: JSON.stringify({ user, secret: shown.secret }) });
  const code = response.ok ? await response.text() : undefined;
  if (shown !== view || code === undefined) {
    panel.hidden ||= shown === view;
  } else if (code === "") {
    say("each code works once, and the next is due within 30 seconds.");
  } else if (panel.hidden || line.querySelector("code")?.textContent !== code) {
    const digits = Object.assign(document.createElement("code"), { id: "demo-code", textContent: code });
    say("no phone is needed. An authenticator app would show ", digits, ".");
  }
}

document.addEventListener("tacit:screen", (event) => {
  view = /** @type {CustomEvent} */ (event).detail;
  panel.hidden = true;
  line.replaceChildren();
  refresh();
});
setInterval(refresh, 1000);
