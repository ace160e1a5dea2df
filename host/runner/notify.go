package runner

import (
	"reeve/host/notify"
	"reeve/host/run"
	"reeve/host/store"
	"reeve/schema/api"
)

// about describes the run as it is now, and the request that waits, if one does.
func (a *actor) about(waiting api.Request) api.NotificationData {
	return api.NotificationData{
		ProjectID: a.setup.ProjectID, Directory: a.setup.Directory, RunID: a.id, Name: a.plan().Name, State: a.state.State,
		TaskID: waiting.TaskID, RequestID: waiting.ID,
	}
}

// appendNotifications adds what a step owes the outbox, and takes back what it has made stale.
func (a *actor) appendNotifications(writes []store.Write, changes run.Changes) []store.Write {
	if !a.Outbox.HasTargets() {
		return writes
	}
	for _, gate := range changes.Gates {
		slot := a.gateSlot(gate)
		if writes = append(writes, notify.Withdraw(slot)); gate.Open {
			writes = append(writes, a.Outbox.Post(api.NotificationType(api.RequestGate), slot, a.about(a.gateRequest(gate)))...)
		}
	}
	for _, event := range changes.Events {
		state, ended := event.Data.State, event.Data.Terminal
		if event.Type != api.EventRunUpdated && !ended {
			continue
		}
		// A blocked run is its own subject, until its state changes again.
		if writes = append(writes, notify.Withdraw(a.id)); state != api.Blocked && !ended {
			continue
		}
		data, subject := a.about(api.Request{}), a.id
		for _, receipt := range changes.Receipts { // the last one counts
			data.Outcome = receipt.Outcome
		}
		if data.State = state; ended {
			subject = ""
		}
		writes = append(writes, a.Outbox.Post(api.NotificationType(state), subject, data)...)
	}
	return writes
}

// announce returns the writes that go with the opening and the closing of an agent's request.
func (j *job) announce(request api.Request) (opened, closed []store.Write) {
	a := j.actor
	if !a.Outbox.HasTargets() {
		return nil, nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.Outbox.Post(api.NotificationType(request.Kind), request.ID, a.about(request)), []store.Write{notify.Withdraw(request.ID)}
}
