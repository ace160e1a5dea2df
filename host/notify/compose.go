package notify

import (
	"fmt"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"reeve/schema/api"
)

var phrases = map[string]string{
	string(api.RequestGate): "waits at a gate", string(api.RequestPermission): "asks for permission",
	string(api.RequestQuestion): "has a question", string(api.RequestPlanReview): "has a plan for you to review",
	string(api.Blocked): "is blocked", string(api.Completed): "completed", string(api.Failed): "failed", string(api.Stopped): "was stopped",
}

// compose gives a notification its id, its time, its line of text and its command.
func compose(kind api.NotificationType, data api.NotificationData) api.Notification {
	n := api.Notification{ID: api.NewID("ntf_"), Type: kind, Timestamp: time.Now().UTC().Truncate(time.Millisecond), Data: data}
	if kind == api.NotificationTest {
		n.Text = "This is a test of reeve's notifications."
		return n
	}
	n.Data.Command = "reeve show " + data.RunID
	// A gate's id ends in its task's, as the plan wrote it.
	if word, err := syntax.Quote(data.RequestID, syntax.LangPOSIX); data.RequestID != "" && err == nil {
		n.Data.Command = "reeve answer " + word
	}
	phrase := phrases[string(kind)]
	if data.State == api.Completed {
		phrase += " (" + string(data.Outcome) + ")"
	}
	n.Text = fmt.Sprintf("Run %q %s: %s", data.Name, phrase, n.Data.Command)
	return n
}
