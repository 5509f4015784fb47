// An application on openid-client: node client.js ORIGIN TACIT_ISSUER SECRET
// Each page shows, as JSON, what the library has verified.

import { webcrypto } from "node:crypto";
import { createServer } from "node:http";
import * as oidc from "openid-client";

// Node.js 18, which Debian 12 has, lacks this global.
globalThis.crypto ??= webcrypto;

const [origin, issuer, secret] = process.argv.slice(2);
const config = await oidc.discovery(new URL(issuer), "node-app", secret, undefined, {
  execute: [oidc.allowInsecureRequests, oidc.enableNonRepudiationChecks],
});

let checks;
let tokens;
let logouts = 0;

async function signIn(parameters) {
  checks = {
    pkceCodeVerifier: oidc.randomPKCECodeVerifier(),
    expectedState: oidc.randomState(),
    expectedNonce: oidc.randomNonce(),
  };
  return oidc.buildAuthorizationUrl(config, {
    redirect_uri: `${origin}/callback`,
    scope: "openid profile",
    code_challenge: await oidc.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
    code_challenge_method: "S256",
    state: checks.expectedState,
    nonce: checks.expectedNonce,
    ...parameters,
  });
}

const routes = {
  "/": (url) => signIn(Object.fromEntries(url.searchParams)),
  "/admin": () => signIn({ acr_values: "urn:tacit:acr:confirmed" }),
  "/logout": () => oidc.buildEndSessionUrl(config, { id_token_hint: tokens.id_token }),
  "/logged-out": () => ({ logouts: ++logouts }),
  "/introspect": async () => ({ ...(await oidc.tokenIntrospection(config, tokens.access_token)), logouts }),
  async "/callback"(url) {
    tokens = await oidc.authorizationCodeGrant(config, url, checks);
    tokens = await oidc.refreshTokenGrant(config, tokens.refresh_token);
    return { ...(await oidc.fetchUserInfo(config, tokens.access_token, tokens.claims().sub)), ...tokens.claims() };
  },
};

createServer(async (request, response) => {
  const url = new URL(request.url, origin);
  const result = await Promise.resolve(routes[url.pathname]?.(url) ?? {}).catch((e) => ({ error: e.error ?? `${e}` }));
  if (result instanceof URL) {
    response.writeHead(303, { Location: result.href }).end();
    return;
  }
  response.setHeader("Content-Type", "text/html; charset=utf-8");
  response.end(`<script src="${issuer}/tacit.js" defer></script>
    <pre id="claims">${JSON.stringify(result, null, 1).replaceAll("<", "&lt;")}</pre>`);
}).listen(new URL(origin).port, "127.0.0.1", () => console.log("listening"));
