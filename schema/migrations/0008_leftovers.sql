-- What the copy, the setup and checks left in a worktree, which is no part of its work.
CREATE TABLE worktree_leftovers (
    path       TEXT NOT NULL UNIQUE,
    unfinished INTEGER NOT NULL, -- a preparation has begun and is not yet recorded
    stamps     BLOB              -- 8 bytes a file
) STRICT;
