// The screens that set up one-time codes and recovery codes.

import { element, withText } from "./page.js";

/** @typedef {{user?: string, secret?: string, totpUrl?: string, qr?: string, recoveryCodes?: string[]}} FactorView */

/** @param {FactorView} view */
export function showSecrets(view) {
  element("qr", HTMLImageElement).src = view.qr ? `data:image/png;base64,${view.qr}` : "data:,";
  element("secret").textContent = view.secret?.match(/.{1,4}/g)?.join(" ") ?? "";
  element("totp-link", HTMLAnchorElement).href = view.totpUrl ?? "/";
  const codes = view.recoveryCodes ?? [];
  element("recovery-codes").replaceChildren(...codes.map((code) => withText("li", code)));
  const file = [`Tacit recovery codes for ${view.user} at ${location.host}`, ...codes, ""].join("\n");
  element("download", HTMLAnchorElement).href = `data:text/plain,${encodeURIComponent(file)}`;
}
