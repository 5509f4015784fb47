// A company's identity provider: node upstream.js ISSUER TACIT_ISSUER
// Anyone signs in under the name that they type, and with the acr "mfa" if they press that button.

import { webcrypto } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

// Node.js 18, which Debian 12 has, lacks this global.
globalThis.crypto ??= webcrypto;

const [issuer, tacit] = process.argv.slice(2);

const provider = new Provider(issuer, {
  clients: [{ client_id: "tacit", client_secret: "upstream secret", redirect_uris: [`${tacit}/upstream/callback`] }],
  acrValues: ["password", "mfa"],
  claims: {
    openid: ["sub", "amr", "acr"],
    email: ["email", "email_verified"],
    profile: ["preferred_username", "groups"],
  },
  cookies: { keys: ["cookie key"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({
      sub,
      preferred_username: sub,
      email: "someone@example.com",
      email_verified: true,
      groups: ["staff"],
    }),
  }),
  async loadExistingGrant({ oidc }) {
    const grant = new provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
    grant.addOIDCScope("openid profile email");
    await grant.save();
    return grant;
  },
});

const serveProvider = provider.callback();

createServer(async (request, response) => {
  if (!request.url.startsWith("/interaction/")) {
    serveProvider(request, response);
  } else if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    response.end(`<form method="post"><input id="login" name="login">
      <button id="password" name="acr" value="password">Password</button>
      <button id="mfa" name="acr" value="mfa">Password and code</button></form>`);
  } else {
    const { login: accountId, acr } = Object.fromEntries(new URLSearchParams(await text(request)));
    const amr = acr === "mfa" ? ["pwd", "otp", "mfa"] : ["pwd"];
    await provider.interactionFinished(request, response, { login: { accountId, acr, amr } });
  }
}).listen(new URL(issuer).port, "127.0.0.1", () => console.log("listening"));
