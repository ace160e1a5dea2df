-- The trees between which a run changed the project's own folder.
CREATE TABLE run_trees (
    run_id  TEXT NOT NULL UNIQUE,
    base    TEXT NOT NULL, -- from before its first change
    tree    TEXT NOT NULL, -- from its end; empty until then
    problem TEXT NOT NULL  -- why one of them could not be taken
) STRICT;

-- The protected files of each folder of a run, as the run found them.
CREATE TABLE run_baselines (
    run_id    TEXT NOT NULL,
    directory TEXT NOT NULL,
    task_id   TEXT NOT NULL, -- with label, the task whose own worktree it is, or empty
    label     TEXT NOT NULL,
    baseline  BLOB NOT NULL,
    UNIQUE (run_id, directory)
) STRICT;
