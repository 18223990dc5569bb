CREATE TABLE apps (
    id TEXT PRIMARY KEY,
    slug TEXT NOT NULL UNIQUE,
    revision BIGINT NOT NULL,
    press_count BIGINT NOT NULL DEFAULT 0,
    deployment_count BIGINT NOT NULL DEFAULT 0,
    -- The claim: the deployment that holds it, and when that last showed life.
    claim_id TEXT,
    heartbeat_at BIGINT,
    -- While this is the claim, requests for the live container wait.
    holding_id TEXT,
    live_id TEXT,
    last_change_id TEXT,
    -- The newest press that what is live answers. An older one is superseded.
    live_press BIGINT NOT NULL DEFAULT 0,
    -- 1 from the start of a release command until one succeeds: the other host's state is unknown.
    live_in_doubt BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE deployments (
    id TEXT PRIMARY KEY,
    app_id TEXT NOT NULL REFERENCES apps (id),
    number BIGINT NOT NULL,
    -- The newest press that started or joined it.
    press_number BIGINT NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    snapshot BLOB,
    source_id TEXT,
    -- A digest of the sealed variables that it was built with.
    variables BLOB NOT NULL,
    -- Never 'live': that is read from apps.live_id.
    status TEXT NOT NULL,
    started_by TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at BIGINT,
    error TEXT,
    canceled_by TEXT,
    served TEXT,
    preview_key TEXT UNIQUE,
    replaced_at BIGINT,
    UNIQUE (app_id, number)
);
CREATE INDEX deployments_by_snapshot ON deployments (snapshot);

CREATE TABLE presses (
    app_id TEXT NOT NULL,
    key TEXT NOT NULL,
    number BIGINT NOT NULL,
    heard_at BIGINT NOT NULL,
    workspace TEXT,
    sequence BIGINT,
    target TEXT NOT NULL,
    -- NULL once withdrawn.
    intent TEXT,
    -- The deployment that it started or joined. The attempt is set only if it started it.
    deployment_id TEXT,
    accepted_attempt BIGINT,
    PRIMARY KEY (app_id, key)
);
CREATE INDEX presses_by_origin ON presses (app_id, workspace, target, sequence);
CREATE INDEX presses_by_deployment ON presses (deployment_id, workspace);

CREATE TABLE log_chunks (
    deployment_id TEXT NOT NULL REFERENCES deployments (id),
    last_line BIGINT NOT NULL,
    lines BLOB NOT NULL,
    PRIMARY KEY (deployment_id, last_line)
);

CREATE TABLE variables (
    app_id TEXT NOT NULL REFERENCES apps (id),
    name TEXT NOT NULL,
    sealed BLOB NOT NULL,
    previews BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (app_id, name)
);

-- One row: what marks this server's containers, images and volumes on an engine.
CREATE TABLE engine_owner (
    one BIGINT PRIMARY KEY,
    name TEXT NOT NULL
);

-- The replicas that may have requests under way to a deployment's container.
CREATE TABLE container_users (
    deployment_id TEXT NOT NULL,
    replica TEXT NOT NULL,
    PRIMARY KEY (deployment_id, replica)
);

CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    scope TEXT NOT NULL,
    -- NULL for all apps.
    apps TEXT,
    created_at BIGINT NOT NULL
);

CREATE TABLE domains (
    name TEXT PRIMARY KEY,
    app_id TEXT NOT NULL REFERENCES apps (id)
);
CREATE INDEX domains_by_app ON domains (app_id);

CREATE TABLE notices (
    id TEXT NOT NULL,
    channel TEXT NOT NULL,
    notice TEXT,
    attempts BIGINT NOT NULL,
    -- NULL once sent.
    due_at BIGINT,
    PRIMARY KEY (id, channel)
);
CREATE INDEX notices_by_due ON notices (channel, due_at);

-- One row: this database's folder in the storage.
CREATE TABLE storage (
    one BIGINT PRIMARY KEY,
    folder TEXT NOT NULL
);

-- A row for each app that holds content. Content can arrive before its app exists.
CREATE TABLE holdings (
    app_id TEXT PRIMARY KEY,
    revision BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    collected_at BIGINT NOT NULL
);

CREATE TABLE packs (
    id BIGINT PRIMARY KEY,
    size BIGINT NOT NULL,
    stored_at BIGINT NOT NULL,
    -- When a collection first found no object in it.
    unused_since BIGINT,
    -- On SQLite a small pack rests here, so that it needs no file and no sync of its own.
    bytes BLOB
);

-- An app holds an object only if it holds all that the object names.
CREATE TABLE objects (
    app_id TEXT NOT NULL,
    hash BLOB NOT NULL,
    shape BLOB NOT NULL,
    pack_id BIGINT NOT NULL,
    start BIGINT NOT NULL,
    size BIGINT NOT NULL,
    PRIMARY KEY (app_id, hash)
) WITHOUT ROWID;
