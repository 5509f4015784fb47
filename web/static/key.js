// The browser's pairing key. Its private half cannot be exported, so a script
// that gets into the page can use it there and then, but cannot take it away.

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @returns {Promise<CryptoKeyPair>} */
async function loadOrCreate() {
  const opening = indexedDB.open("tacit", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
  const database = await result(opening);
  const fresh = await crypto.subtle.generateKey(ALGORITHM, false, ["sign"]);
  // One transaction, so that two tabs cannot end up with different keys.
  const keys = database.transaction("keys", "readwrite", { durability: "strict" }).objectStore("keys");
  const stored = await result(keys.get("pairing"));
  if (!stored) {
    await result(keys.add(fresh, "pairing"));
  }
  return stored ?? fresh;
}

/** @param {ArrayBuffer} bytes */
function base64(bytes) {
  return btoa(String.fromCharCode(...new Uint8Array(bytes)));
}

/** @type {Promise<CryptoKeyPair> | undefined} */
let pair;

/**
 * Returns the headers that sign a call.
 * @param {string} path
 * @param {string} nonce
 * @param {string} body
 * @returns {Promise<Record<string, string>>}
 */
export async function sign(path, nonce, body) {
  pair ??= loadOrCreate().catch((cause) => {
    throw new Error("This browser cannot keep a key. Allow this site to store data, and reload.", { cause });
  });
  const { publicKey, privateKey } = await pair;
  const message = new TextEncoder().encode(`tacit-v1\n${path}\n${nonce}\n${body}`);
  return {
    "Tacit-Key": base64(await crypto.subtle.exportKey("raw", publicKey)),
    "Tacit-Nonce": nonce,
    "Tacit-Signature": base64(await crypto.subtle.sign(ALGORITHM, privateKey, message)),
  };
}
