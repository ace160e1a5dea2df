// Package notify tells commands and webhooks when a run needs a person or ends. A
// notification is a row that commits with the change that it reports, and each target
// works off its own rows. So a crash loses none, and no target delays a run or another target.
package notify

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/uptrace/bun"

	"reeve/host/ledger"
	"reeve/host/redact"
	"reeve/host/store"
	"reeve/schema/api"
)

const (
	// maxWaiting is how many notifications one target can be owed. Past it the oldest go.
	maxWaiting = 1000
	// A failed try is followed by a wait that doubles from firstWait to longestWait, until patience is over.
	firstWait   = time.Second
	longestWait = 10 * time.Minute
	patience    = 24 * time.Hour

	insertRow store.Statement = `INSERT INTO outbox (id, target, type, subject, created_at, due_at, tries, payload) VALUES (?1, ?2, ?3, ?4, ?5, 0, 0, ?6)`
	selectDue store.Statement = `SELECT id, created_at, due_at, tries, payload FROM outbox WHERE target = ? ORDER BY due_at, rowid LIMIT 1`
	postpone  store.Statement = `UPDATE outbox SET due_at = ?, tries = tries + 1 WHERE id = ? AND target = ?`
	deleteRow store.Statement = `DELETE FROM outbox WHERE id = ? AND target = ?`
	withdraw  store.Statement = `DELETE FROM outbox WHERE subject = ?`
	// The requests of agents ended with the last daemon. Those that still matter are asked, and announced, anew.
	deleteStale store.Statement = `DELETE FROM outbox WHERE type IN ('permission', 'question', 'plan_review') OR target NOT IN (SELECT value FROM json_each(?))`
	makeAllDue  store.Statement = `UPDATE outbox SET due_at = 0`

	deleteOverflow = `DELETE FROM outbox WHERE target = ?0 AND rowid <= (SELECT rowid FROM outbox WHERE target = ?0 ORDER BY rowid DESC LIMIT 1 OFFSET ?1)`
)

// Outbox holds what the targets are owed, and delivers it.
type Outbox struct {
	db      *store.Store
	redact  *redact.Redactor
	log     hclog.Logger
	queues  []queue
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// queue is a target and the signal that it has a new row.
type queue struct {
	*Target
	wake chan struct{}
}

// Open starts to deliver, first what the last daemon left. Call it before any run is taken up.
func Open(db *store.Store, targets []*Target, redactor *redact.Redactor, log hclog.Logger) *Outbox {
	ctx, stop := context.WithCancel(context.Background())
	o := &Outbox{db: db, redact: redactor, log: log, stop: stop}
	var keys []string
	for _, target := range targets {
		keys, o.queues = append(keys, target.key), append(o.queues, queue{target, make(chan struct{}, 1)})
	}
	if err := db.Commit(deleteStale.With(string(ledger.Encode(keys))), makeAllDue.With()); err != nil {
		log.Error("cannot clear the outbox of stale notifications", "error", err)
	}
	for _, q := range o.queues {
		o.workers.Go(func() { o.serve(ctx, q) })
	}
	return o
}

// Close cuts off the tries under way. The next daemon makes them again.
func (o *Outbox) Close() {
	o.stop()
	o.workers.Wait()
}

// HasTargets reports whether anything can be owed.
func (o *Outbox) HasTargets() bool { return len(o.queues) > 0 }

// Post returns the writes that owe a notification to each target that wants its type.
// subject names what waits for a person, for Withdraw, and is empty if nothing does.
func (o *Outbox) Post(kind api.NotificationType, subject string, data api.NotificationData) (writes []store.Write) {
	data.Name = o.redact.All(data.Name)
	n := compose(kind, data)
	payload := []byte(ledger.Encode(&n))
	for _, q := range o.queues {
		if !slices.Contains(q.Events, kind) {
			continue
		}
		var dropped int64
		writes = append(writes, insertRow.With(n.ID, q.key, string(kind), subject, n.Timestamp.UnixMilli(), payload), store.Func(func(ctx context.Context, tx bun.IDB) error {
			result, err := tx.ExecContext(ctx, deleteOverflow, q.key, maxWaiting)
			if err == nil {
				dropped, err = result.RowsAffected()
			}
			return err
		}).Then(func() {
			if dropped > 0 {
				o.log.Warn("a target is owed too many notifications, so its oldest was dropped", "target", q.Name, "limit", maxWaiting)
			}
			select {
			case q.wake <- struct{}{}:
			default:
			}
		}))
	}
	return writes
}

// Withdraw returns the write that drops what is still unsent about a subject that waits no longer.
func Withdraw(subject string) store.Write { return withdraw.With(subject) }

// serve delivers a target's rows one at a time, and sleeps while none is due.
func (o *Outbox) serve(ctx context.Context, q queue) {
	for ctx.Err() == nil {
		next, err := o.deliverNext(ctx, q)
		if err != nil {
			o.log.Error("cannot use the outbox", "target", q.Name, "error", err)
			next = time.After(time.Minute)
		}
		select {
		case <-ctx.Done():
		case <-q.wake:
		case <-next:
		}
	}
}

// deliverNext tries the row that is due first, if its time has come. next says when to
// look again, and is nil if the target is owed nothing.
func (o *Outbox) deliverNext(ctx context.Context, q queue) (next <-chan time.Time, err error) {
	var (
		id                  string
		created, due, tries int64
		payload             []byte
	)
	if found, err := o.db.One(selectDue, []any{q.key}, &id, &created, &due, &tries, &payload); !found {
		return nil, err
	}
	// A longer wait means that the clock was set back.
	if wait := time.Until(time.UnixMilli(due)); wait > 0 && wait <= longestWait {
		return time.After(wait), nil
	}
	outcome := deleteRow.With(id, q.key)
	switch err := q.send(ctx, id, payload); {
	case err == nil:
	case ctx.Err() != nil:
		return nil, nil
	case time.Since(time.UnixMilli(created)) >= patience:
		o.log.Error("gave up on a notification", "target", q.Name, "id", id, "tries", tries+1, "error", err)
	default:
		wait := min(firstWait<<min(tries, 16), longestWait)
		o.log.Warn("a notification failed, and will be tried again", "target", q.Name, "id", id, "in", wait, "error", err)
		outcome = postpone.With(time.Now().Add(wait).UnixMilli(), id, q.key)
	}
	if err := o.db.Commit(outcome); err != nil {
		return nil, fmt.Errorf("record a try: %w", err)
	}
	return time.After(0), nil
}
