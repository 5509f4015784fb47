// Asks the browser for a passkey, with the options and the answer as JSON.

/**
 * @param {() => Promise<Credential | null>} ask
 * @returns {Promise<unknown>}
 */
async function answer(ask) {
  if (!window.PublicKeyCredential?.parseRequestOptionsFromJSON) {
    throw new Error("This browser is too old for passkeys here. Update it, or use a code.");
  }
  try {
    return /** @type {PublicKeyCredential} */ (await ask()).toJSON();
  } catch (cause) {
    const known = cause instanceof DOMException && cause.name === "InvalidStateError";
    throw new Error(known ? "That passkey has been added already." : "The browser gave no passkey.", { cause });
  }
}

/** @param {PublicKeyCredentialRequestOptionsJSON} options */
export const getPasskey = (options) =>
  answer(() => navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options) }));

/** @param {PublicKeyCredentialCreationOptionsJSON} options */
export const makePasskey = (options) =>
  answer(() => navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options) }));
