-- Notifications that a target has yet to take, one row for each target.
CREATE TABLE outbox (
    id         TEXT NOT NULL,
    target     TEXT NOT NULL, -- a hash of its command or URL, which may hold a secret
    type       TEXT NOT NULL,
    subject    TEXT NOT NULL, -- what waits for a person; empty if the news cannot go stale
    created_at INTEGER NOT NULL,
    due_at     INTEGER NOT NULL,
    tries      INTEGER NOT NULL,
    payload    BLOB NOT NULL, -- JSON
    UNIQUE (id, target)
) STRICT;
CREATE INDEX outbox_of_target ON outbox (target);
CREATE INDEX outbox_due ON outbox (target, due_at);
CREATE INDEX outbox_of_subject ON outbox (subject);
