package definitions

import (
	"reeve/host/store"
	"reeve/schema/api"
	"reeve/schema/plan"
)

const selectLastRevision store.Statement = `SELECT MAX(revision) FROM revisions WHERE definition_id = ?`

// Last returns the highest revision number that a stored definition has used.
func (l *Library) Last(d api.Definition) (number int, err error) {
	_, err = l.store.One(selectLastRevision, []any{d.ID}, &number)
	return number, err
}

// Record makes doc, a plan of d with one run's values, a revision of d that is not its
// current one. No other revision of d may be made until the writes are committed.
func (l *Library) Record(d api.Definition, doc *plan.Document, now int64) (*Revision, []store.Write, error) {
	last, err := l.Last(d)
	if err != nil {
		return nil, nil, err
	}
	r, writes := l.add(d.ID, last+1, doc, now)
	return r, writes, nil
}
