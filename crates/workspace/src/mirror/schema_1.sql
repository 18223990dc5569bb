-- A column named `data` holds the JSON of the Rust type that its table is named for.

CREATE TABLE workspace (
    id TEXT NOT NULL,
    -- Of the newest press.
    sequence INTEGER NOT NULL
);

CREATE TABLE servers (
    server TEXT PRIMARY KEY,
    logged_in_at INTEGER,
    -- Why the last request did not get through.
    trouble TEXT
);

CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    folder TEXT NOT NULL UNIQUE,
    app TEXT NOT NULL,
    -- A removed project keeps its row, so that its folder finds its app again.
    removed INTEGER NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX projects_by_app ON projects (app);

CREATE TABLE presses (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    ended_at INTEGER,
    data TEXT NOT NULL
);
CREATE INDEX presses_by_project ON presses (project, sequence);
CREATE INDEX presses_by_end ON presses (ended_at);

CREATE TABLE apps (
    server TEXT NOT NULL,
    id TEXT NOT NULL,
    revision INTEGER NOT NULL,
    -- The revision at which the whole history was last read.
    history_revision INTEGER,
    synced_at INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (server, id)
);

CREATE TABLE deployments (
    id TEXT PRIMARY KEY,
    server TEXT NOT NULL,
    app TEXT NOT NULL,
    number INTEGER NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX deployments_by_app ON deployments (app, server, number);

CREATE TABLE logs (
    deployment TEXT PRIMARY KEY,
    data TEXT NOT NULL
);

CREATE TABLE log_chunks (
    deployment TEXT NOT NULL,
    last_line INTEGER NOT NULL,
    -- Lines in postcard's format, compressed with zstd.
    lines BLOB NOT NULL,
    PRIMARY KEY (deployment, last_line)
);

CREATE TABLE hashes (
    project TEXT NOT NULL,
    key BLOB NOT NULL,
    row BLOB NOT NULL,
    PRIMARY KEY (project, key)
);

CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL
);
