-- The latest merge of each run. One that is unsettled has something for the next daemon to finish.
CREATE TABLE merges (
    run_id    TEXT NOT NULL UNIQUE,
    unsettled INTEGER NOT NULL,
    record    BLOB NOT NULL -- JSON
) STRICT;
CREATE INDEX unsettled_merges ON merges (run_id) WHERE unsettled;

-- The commits that hold the work of a worktree, as it was when its files made this tree.
CREATE TABLE worktree_commits (
    path      TEXT NOT NULL,
    tree      TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    PRIMARY KEY (path, tree, commit_id)
) STRICT, WITHOUT ROWID;

-- The work of a worktree that was last merged, and the commit that brought it to the user's branch.
CREATE TABLE worktree_landings (
    path   TEXT PRIMARY KEY,
    base   TEXT NOT NULL,
    tip    TEXT NOT NULL,
    landed TEXT NOT NULL
) STRICT, WITHOUT ROWID;
