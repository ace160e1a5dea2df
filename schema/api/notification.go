package api

import "time"

// NotificationType is what a notification reports: a RequestKind, a run's state, or a test.
type NotificationType string

// NotificationTest is the type that `reeve notify test` sends, whatever a target's filter.
const NotificationTest NotificationType = "test"

// Enum lists the types that a target can ask for.
func (NotificationType) Enum() []string {
	return append(RequestKind("").Enum(), string(Blocked), string(Completed), string(Failed), string(Stopped))
}

// Notification is what a target of the config's `notify` is sent. Of all that users
// and models write, it holds only the names of the run and the task.
type Notification struct {
	// ID is the same at every try.
	ID        string           `json:"id"`
	Type      NotificationType `json:"type"`
	Timestamp time.Time        `json:"timestamp"`
	// Text says it all in one line.
	Text string           `json:"text"`
	Data NotificationData `json:"data"`
}

// NotificationData is the run that a notification is about.
type NotificationData struct {
	ProjectID string  `json:"projectID,omitzero"`
	Directory string  `json:"directory,omitzero"`
	RunID     string  `json:"runID,omitzero"`
	Name      string  `json:"name,omitzero"`
	State     State   `json:"state,omitzero"`
	Outcome   Outcome `json:"outcome,omitzero"`
	TaskID    string  `json:"taskID,omitzero"`
	RequestID string  `json:"requestID,omitzero"`
	// Command acts on it, when run in Directory.
	Command string `json:"command,omitzero"`
}
