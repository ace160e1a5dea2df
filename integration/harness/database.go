package harness

import (
	"database/sql"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver
)

// DatabaseFile is the path of the installation's database.
func (h *Reeve) DatabaseFile() string { return filepath.Join(h.StateDir(), "reeve.db") }

// Database opens the database as another program would, until the test ends.
func (h *Reeve) Database() *sql.DB {
	h.t.Helper()
	db, err := sql.Open("sqlite", "file:"+h.DatabaseFile()+"?_pragma=busy_timeout(60000)&_txlock=immediate")
	Must(h.t, err)
	db.SetMaxIdleConns(0) // an open connection would keep the daemon from being the last to close the file
	h.t.Cleanup(func() { db.Close() })
	return db
}

// LockDatabase keeps everyone else from writing, until unlock is called.
func (h *Reeve) LockDatabase() (unlock func()) {
	h.t.Helper()
	tx, err := h.Database().Begin()
	Must(h.t, err)
	return func() { Must(h.t, tx.Rollback()) }
}
