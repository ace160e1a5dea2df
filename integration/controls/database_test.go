package controls_test

import (
	"fmt"
	"testing"

	"reeve/integration/harness"
)

// tablesNaming lists the columns of the database in which some value holds id.
func tablesNaming(t *testing.T, h *harness.Reeve, id string) (found []string) {
	t.Helper()
	db := h.Database()
	columns, err := db.Query(`SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'`)
	harness.Must(t, err)
	defer columns.Close()
	for columns.Next() {
		var table, column string
		var rows int
		harness.Must(t, columns.Scan(&table, &column))
		harness.Must(t, db.QueryRow(fmt.Sprintf(`SELECT count(*) FROM %q WHERE instr(CAST(%q AS TEXT), ?)`, table, column), id).Scan(&rows))
		if rows > 0 {
			found = append(found, table+"."+column)
		}
	}
	harness.Must(t, columns.Err())
	return found
}
