-- The migration for SQLite says what the columns mean. Text sorts by its bytes, as it does there.

-- +goose Up
CREATE TABLE keyring (
    id       BIGINT PRIMARY KEY CHECK (id = 1),
    sealed   BYTEA NOT NULL,
    rotating BOOLEAN NOT NULL
);

CREATE TABLE secrets (
    name   TEXT COLLATE "C" PRIMARY KEY,
    sealed BYTEA NOT NULL
);

CREATE TABLE users (
    id           TEXT COLLATE "C" PRIMARY KEY,
    name         TEXT COLLATE "C" NOT NULL UNIQUE,
    label        TEXT COLLATE "C" NOT NULL,
    group_names  TEXT COLLATE "C" NOT NULL,
    suspended    BOOLEAN NOT NULL,
    created_at   BIGINT NOT NULL,
    consent      TEXT COLLATE "C" NOT NULL,
    consented_at BIGINT NOT NULL
);

CREATE TABLE hosts (
    name        TEXT COLLATE "C" PRIMARY KEY,
    group_names TEXT COLLATE "C" NOT NULL,
    hash        BYTEA UNIQUE,
    joined_at   BIGINT NOT NULL,
    seen_at     BIGINT NOT NULL
);

CREATE TABLE unix_accounts (
    scope_kind TEXT COLLATE "C" NOT NULL CHECK (scope_kind IN ('host', 'group')),
    scope      TEXT COLLATE "C" NOT NULL,
    name       TEXT COLLATE "C" NOT NULL,
    user_id    TEXT COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (scope_kind, scope, name)
);
CREATE INDEX unix_accounts_by_user ON unix_accounts (user_id);

CREATE TABLE identities (
    issuer     TEXT COLLATE "C" NOT NULL,
    subject    TEXT COLLATE "C" NOT NULL,
    user_id    TEXT COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    has_factor BOOLEAN NOT NULL,
    checked_at BIGINT NOT NULL,
    sealed     BYTEA NOT NULL,
    PRIMARY KEY (issuer, subject),
    UNIQUE (user_id, issuer)
);

CREATE TABLE passkeys (
    id       TEXT COLLATE "C" PRIMARY KEY,
    user_id  TEXT COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    name     TEXT COLLATE "C" NOT NULL,
    added_at BIGINT NOT NULL,
    sealed   BYTEA NOT NULL
);
CREATE INDEX passkeys_by_user ON passkeys (user_id);

CREATE TABLE totp (
    user_id   TEXT COLLATE "C" PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    sealed    BYTEA NOT NULL,
    last_step BIGINT NOT NULL
);

CREATE TABLE recovery_codes (
    user_id TEXT COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    hash    BYTEA NOT NULL,
    PRIMARY KEY (user_id, hash)
);

CREATE TABLE throttles (
    user_id   TEXT COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    factor    TEXT COLLATE "C" NOT NULL,
    failures  BIGINT NOT NULL,
    failed_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, factor)
);

CREATE TABLE sources (
    id           TEXT COLLATE "C" PRIMARY KEY,
    user_id      TEXT COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    device       TEXT COLLATE "C" NOT NULL,
    capture_kind TEXT COLLATE "C" NOT NULL,
    free         BOOLEAN NOT NULL,
    alarmed      BOOLEAN NOT NULL,
    paired_at    BIGINT NOT NULL,
    host         TEXT COLLATE "C" NOT NULL,
    name         TEXT COLLATE "C" NOT NULL,
    active_ns    BIGINT NOT NULL DEFAULT 0,
    alarms       DOUBLE PRECISION NOT NULL DEFAULT 0,
    armed        BOOLEAN NOT NULL DEFAULT FALSE,
    deciders     TEXT COLLATE "C" NOT NULL DEFAULT '',
    UNIQUE (device, user_id, capture_kind, free)
);
CREATE INDEX sources_by_user ON sources (user_id);

CREATE TABLE desktops (
    user_id      TEXT COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    host         TEXT COLLATE "C" NOT NULL,
    consent      TEXT COLLATE "C" NOT NULL,
    consented_at BIGINT NOT NULL,
    paused_until BIGINT NOT NULL,
    doubted_at   BIGINT NOT NULL,
    alarmed      BOOLEAN NOT NULL,
    PRIMARY KEY (user_id, host)
);

CREATE TABLE tries (
    id        TEXT COLLATE "C" PRIMARY KEY,
    source_id TEXT COLLATE "C" NOT NULL REFERENCES sources ON DELETE CASCADE,
    debt      DOUBLE PRECISION NOT NULL CHECK (debt <= 0)
);
CREATE INDEX tries_by_source ON tries (source_id);

CREATE TABLE profiles (
    id            TEXT COLLATE "C" PRIMARY KEY,
    source_id     TEXT COLLATE "C" NOT NULL REFERENCES sources ON DELETE CASCADE,
    plugin        TEXT COLLATE "C" NOT NULL,
    model_version TEXT COLLATE "C" NOT NULL,
    revision      BIGINT NOT NULL,
    evidence      DOUBLE PRECISION NOT NULL,
    sealed        BYTEA,
    created_at    BIGINT NOT NULL,
    learnt_at     BIGINT NOT NULL
);
CREATE INDEX profiles_by_source ON profiles (source_id);

CREATE TABLE recordings (
    profile_id TEXT COLLATE "C" NOT NULL REFERENCES profiles ON DELETE CASCADE,
    position   BIGINT NOT NULL,
    id         TEXT COLLATE "C" NOT NULL,
    is_update  BOOLEAN NOT NULL,
    sealed     BYTEA NOT NULL,
    PRIMARY KEY (profile_id, position)
);

CREATE TABLE fingerprints (
    user_id  TEXT COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    plugin   TEXT COLLATE "C" NOT NULL,
    hash     BYTEA NOT NULL,
    enrolled BOOLEAN NOT NULL,
    seen_at  BIGINT NOT NULL,
    PRIMARY KEY (user_id, hash)
);
CREATE INDEX fingerprints_by_age ON fingerprints (user_id, plugin, enrolled, seen_at);

CREATE TABLE tickets (
    hash       BYTEA PRIMARY KEY,
    user_id    TEXT COLLATE "C" REFERENCES users ON DELETE CASCADE,
    nonce      TEXT COLLATE "C" NOT NULL,
    expires_at BIGINT NOT NULL,
    sealed     BYTEA NOT NULL,
    browser    BYTEA
) WITH (fillfactor = 70, toast_tuple_target = 8160); -- Most are small, and rewritten again and again.
CREATE INDEX tickets_by_browser ON tickets (browser) WHERE browser IS NOT NULL;
CREATE INDEX tickets_by_user ON tickets (user_id);
CREATE INDEX tickets_by_expiry ON tickets (expires_at);

CREATE TABLE audit (
    id        BIGINT PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY,
    at        BIGINT NOT NULL,
    event     TEXT COLLATE "C" NOT NULL,
    user_name TEXT COLLATE "C" NOT NULL,
    record    TEXT COLLATE "C" NOT NULL
);
CREATE INDEX audit_by_user ON audit (user_name, id);

-- Ciphertext does not compress.
ALTER TABLE profiles ALTER sealed SET STORAGE EXTERNAL;
ALTER TABLE recordings ALTER sealed SET STORAGE EXTERNAL;
ALTER TABLE tickets ALTER sealed SET STORAGE EXTERNAL;
