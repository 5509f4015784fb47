-- Times are Unix milliseconds. Columns named "sealed" are encrypted, and those
-- named "hash" are keyed hashes. A backup is restored in the order in which tables
-- are made, so each comes after those that it refers to.

-- +goose Up
-- One row, in every format: the key of the hashes, under the key that seals now.
CREATE TABLE keyring (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    sealed   BLOB NOT NULL,
    rotating INTEGER NOT NULL -- some values may be under an earlier key
) STRICT;

CREATE TABLE secrets (
    name   TEXT PRIMARY KEY,
    sealed BLOB NOT NULL
) STRICT;

CREATE TABLE users (
    id           TEXT PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE,
    label        TEXT NOT NULL, -- what pages call them, if not the name
    group_names  TEXT NOT NULL, -- separated by spaces
    suspended    INTEGER NOT NULL,
    created_at   INTEGER NOT NULL,
    consent      TEXT NOT NULL, -- the version of the text agreed to, or empty
    consented_at INTEGER NOT NULL
) STRICT;

-- A member of the fleet.
CREATE TABLE hosts (
    name        TEXT PRIMARY KEY,
    group_names TEXT NOT NULL, -- separated by spaces
    hash        BLOB UNIQUE, -- of its credential; NULL once revoked
    joined_at   INTEGER NOT NULL,
    seen_at     INTEGER NOT NULL
) STRICT;

-- A Unix name means nothing without the host, or the group of hosts, that it is on.
CREATE TABLE unix_accounts (
    scope_kind TEXT NOT NULL CHECK (scope_kind IN ('host', 'group')),
    scope      TEXT NOT NULL,
    name       TEXT NOT NULL,
    user_id    TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (scope_kind, scope, name)
) STRICT;
CREATE INDEX unix_accounts_by_user ON unix_accounts (user_id);

-- An account at an upstream identity provider. Its claims are sealed.
CREATE TABLE identities (
    issuer     TEXT NOT NULL,
    subject    TEXT NOT NULL,
    user_id    TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    has_factor INTEGER NOT NULL, -- it has signed in with an acr that counts as a fallback factor
    checked_at INTEGER NOT NULL,
    sealed     BLOB NOT NULL,
    PRIMARY KEY (issuer, subject),
    UNIQUE (user_id, issuer)
) STRICT;

CREATE TABLE passkeys (
    id       TEXT PRIMARY KEY, -- the credential id, in base64url
    user_id  TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    name     TEXT NOT NULL,
    added_at INTEGER NOT NULL,
    sealed   BLOB NOT NULL
) STRICT;
CREATE INDEX passkeys_by_user ON passkeys (user_id);

CREATE TABLE totp (
    user_id   TEXT PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    sealed    BLOB NOT NULL,
    last_step INTEGER NOT NULL
) STRICT;

CREATE TABLE recovery_codes (
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    hash    BLOB NOT NULL,
    PRIMARY KEY (user_id, hash)
) STRICT;

CREATE TABLE throttles (
    user_id   TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    factor    TEXT NOT NULL,
    failures  INTEGER NOT NULL,
    failed_at INTEGER NOT NULL,
    PRIMARY KEY (user_id, factor)
) STRICT;

CREATE TABLE sources (
    id           TEXT PRIMARY KEY,
    user_id      TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    device       TEXT NOT NULL, -- for a browser, the SHA-256 of its public key
    capture_kind TEXT NOT NULL,
    free         INTEGER NOT NULL, -- ordinary use, as against answering a task
    alarmed      INTEGER NOT NULL,
    paired_at    INTEGER NOT NULL,
    host         TEXT NOT NULL, -- this and the rest are for a desktop's pointing device
    name         TEXT NOT NULL,
    active_ns    INTEGER NOT NULL DEFAULT 0,
    alarms       REAL NOT NULL DEFAULT 0,
    armed        INTEGER NOT NULL DEFAULT 0,
    deciders     TEXT NOT NULL DEFAULT '',
    UNIQUE (device, user_id, capture_kind, free)
) STRICT;
CREATE INDEX sources_by_user ON sources (user_id);

CREATE TABLE desktops (
    user_id      TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    host         TEXT NOT NULL,
    consent      TEXT NOT NULL,
    consented_at INTEGER NOT NULL,
    paused_until INTEGER NOT NULL,
    doubted_at   INTEGER NOT NULL,
    alarmed      INTEGER NOT NULL,
    PRIMARY KEY (user_id, host)
) STRICT;

CREATE TABLE tries (
    id        TEXT PRIMARY KEY,
    source_id TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    debt      REAL NOT NULL CHECK (debt <= 0)
) STRICT;
CREATE INDEX tries_by_source ON tries (source_id);

CREATE TABLE profiles (
    id            TEXT PRIMARY KEY,
    source_id     TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    plugin        TEXT NOT NULL,
    model_version TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    evidence      REAL NOT NULL,
    sealed        BLOB, -- the template; NULL until enrolment is complete
    created_at    INTEGER NOT NULL,
    learnt_at     INTEGER NOT NULL
) STRICT;
CREATE INDEX profiles_by_source ON profiles (source_id);

CREATE TABLE recordings (
    profile_id TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
    position   INTEGER NOT NULL,
    id         TEXT NOT NULL,
    is_update  INTEGER NOT NULL,
    sealed     BLOB NOT NULL,
    PRIMARY KEY (profile_id, position)
) STRICT;

CREATE TABLE fingerprints (
    user_id  TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    plugin   TEXT NOT NULL,
    hash     BLOB NOT NULL,
    enrolled INTEGER NOT NULL,
    seen_at  INTEGER NOT NULL,
    PRIMARY KEY (user_id, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX fingerprints_by_age ON fingerprints (user_id, plugin, enrolled, seen_at);

-- Whatever a secret token stands for while it lasts: an invitation, a challenge, a code.
CREATE TABLE tickets (
    hash       BLOB PRIMARY KEY,
    user_id    TEXT REFERENCES users ON DELETE CASCADE,
    nonce      TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    sealed     BLOB NOT NULL,
    browser    BLOB -- the hash of the cookie of a browser whose sign-out ends it
) STRICT;
CREATE INDEX tickets_by_browser ON tickets (browser) WHERE browser IS NOT NULL;
CREATE INDEX tickets_by_user ON tickets (user_id);
CREATE INDEX tickets_by_expiry ON tickets (expires_at);

CREATE TABLE audit (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    at        INTEGER NOT NULL,
    event     TEXT NOT NULL,
    user_name TEXT NOT NULL,
    record    TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX audit_by_user ON audit (user_name, id);
