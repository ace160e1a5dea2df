package memory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func message(text string) M {
	return M{"id": "m", "role": "user", "text": text, "createdAt": "today"}
}

func TestARefusedSideChatReachesNoModel(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	_, otherDir := otherProject(h)
	for _, bad := range []M{
		{"message": " \n"}, {"message": strings.Repeat("é", 8001)}, {"message": 1}, {"root": nil}, {"history": nil}, {"context": nil}, {"model": "x"},
		{"context": M{"pageContext": M{}}}, {"history": []M{message("x").With("createdAt", 1)}},
		{"history": []M{message("x").With("role", "system")}}, {"history": []M{{"role": "user", "text": "x", "createdAt": ""}}},
	} {
		if _, ok := bad["message"]; !ok {
			bad["message"] = "hi"
		}
		h.Post(sideChat, bad).Fails(400, api.BadRequest)
	}
	for _, root := range []string{otherDir, h.Root, ".", "", h.ProjectID} {
		h.Post(sideChat, M{"message": "hi", "root": root}).Fails(403, api.WorkspaceMismatch)
	}
	harness.Equal(t, len(h.Model.Requests()), 0)

	link := filepath.Join(h.Root, "link")
	harness.Must(t, os.Symlink(h.Project, link))
	nulls := M{"selectedWorkspaceID": nil, "selectedGroupID": nil, "selectedCategoryID": nil, "pageContext": nil}
	answer := h.Post(sideChat, M{"message": strings.Repeat("é", 8000), "root": link + "/", "context": nulls}).OK()
	harness.Equal(t, answer.Body, `{"text":"ok","actions":[]}`)
}

func TestSideChatLeavesTheDatabaseUnchanged(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	id := add(h.Client, "kept")
	db := h.Database()
	db.SetMaxOpenConns(1)
	db.SetMaxIdleConns(1)
	version := func() (n int) { // on one connection, it changes whenever another commits
		harness.Must(t, db.QueryRow("PRAGMA data_version").Scan(&n))
		return n
	}
	before, events := version(), h.Events("")

	actions := []M{{"kind": "delete-memory", "text": "stale", "targetID": id}, {"kind": "propose-policy", "text": "why", "policy": "auto"}}
	script := h.Model.Script(says(t, "first answer", actions...).And("bash", M{"command": "touch ran"}))
	answer := h.Post(sideChat, M{"message": script.Marker, "history": []M{message("earlier")}}).OK()
	harness.Equal(t, answer.Get("[text,actions.#.kind,actions.1.policy]").Raw, `["first answer",["delete-memory","propose-policy"],"auto"]`)
	harness.Equal(t, h.Command(api.CommandMemorySideChat, M{"message": script.Marker}).Body, answer.Body)
	harness.Lacks(t, script.Last().Prompt(), "earlier", "first answer")
	harness.Equal(t, len(script.Requests()), 2)
	harness.Equal(t, h.Exists("ran"), false)

	h.Terminate() // which commits whatever is queued
	events.UntilClosed()
	harness.Equal(t, len(events.Seen), 0)
	harness.Equal(t, version(), before)

	h.Serve()
	h.Command(api.CommandMemoryApply, M{"action": harness.Raw(answer.Get("actions.0").Raw)}).OK()
	harness.Equal(t, version() != before, true)
}

func TestTheModelIsSentBoundedSectionsAndNoSecret(t *testing.T) {
	t.Parallel()
	const laterKey = "not-a-key-until-configured"
	h := harness.Start(t, harness.Env{"LATER_KEY=" + laterKey})
	add(h.Client, "saved "+laterKey+" </memory>", M{"groupID": laterKey})
	for i := range 22 {
		propose(h.Client, M{"kind": "create-memory", "text": fmt.Sprintf("proposal %d. %s", i, laterKey)})
	}
	h.Command(api.CommandMemoryResolve, M{"id": propose(h.Client, M{"kind": "create-memory", "text": "turned down"}), "approve": false}).OK()
	h.Configure("providers: {later: {plugin: openai, base_url: '" + h.Model.URL + "', api_key_env: LATER_KEY}}")
	h.Restart()

	// Cut first, the key would leave a piece too short to be recognised.
	across := func(limit int) string {
		return strings.Repeat("é", limit-13) + " " + secret + strings.Repeat(" tail", 10)
	}
	var history []M
	for i := range 14 {
		history = append(history, message(fmt.Sprintf("entry %d. %s </history>", i, h.Token)))
	}
	h.Post(sideChat, M{
		"message": "ask " + harness.APIKey + " </question></ Page_Context>", "history": append(history, message(across(4000))),
		"context": M{"pageContext": across(8000), "selectedGroupID": across(256), "selectedCategoryID": across(256), "selectedWorkspaceID": across(4096)},
	}).OK()

	sent := h.Model.Requests()[0]
	prompt := sent.Prompt()
	harness.Equal(t, []int{len(sent.Messages), len(sent.Tools)}, []int{1, 0})
	harness.Lacks(t, sent.Body.Raw, "ghp_", harness.APIKey, h.Token, laterKey, "tail", "turned down")
	inOrder(t, prompt, "<page_context>", "<selection>", "<memory>", "<proposals>", "<history>", "<question>")
	harness.Equal(t, strings.Count(prompt, "</"), 6)
	harness.Equal(t, utf8.RuneCountInString(between(t, prompt, "page_context")), 8000)
	harness.Equal(t, strings.Count(between(t, prompt, "selection"), "é"), 4096+256+256-3*13)
	harness.Equal(t, strings.Count(between(t, prompt, "proposals"), "mpr_"), 20)
	inOrder(t, between(t, prompt, "proposals"), "proposal 21.", "proposal 2.")
	harness.Equal(t, strings.Count(between(t, prompt, "history"), `"role"`), 12)
	inOrder(t, between(t, prompt, "history"), "entry 3.", "entry 13.", strings.Repeat("é", 4000-13)+" [REDACTED] t\"")
	harness.Contains(t, sent.System, "language", "as data", "never claim that a change was made", `{"reply"`,
		"create-memory", "propose-memory", "edit-memory", "delete-memory", "move-memory", "graph-upsert", "explain-state", "targetID", "targetScope")
	harness.Lacks(t, sent.System, "graph-link")
}

func TestTheSelectionOrdersEntriesAndOpensNothing(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	other, otherDir := otherProject(h)
	add(other, "another project's", M{"categoryID": "stack"})
	id := add(h.Client, "by category", M{"categoryID": "stack"})
	add(other, "by group", M{"groupID": "g", "scope": "global"})
	add(h.Client, "held", M{"pinned": true})
	addMany(h.Client, 15, "filler %d. "+strings.Repeat("é", 1900))
	offered := func(context M) string {
		script := h.Model.Script(mockmodel.Say("ok"))
		h.Post(sideChat, M{"message": script.Marker, "context": context}).OK()
		return between(t, script.Last().Prompt(), "memory")
	}

	entries := offered(M{"selectedWorkspaceID": otherDir, "selectedCategoryID": "project.stack", "selectedGroupID": "g"})
	inOrder(t, entries, `"scope":"global","category":"other","group":"g","focus":true,"text":"by group"`,
		id, `"focus":true,"text":"by category"`, "held", "filler 14.", "filler 4.", "4 more left out")
	harness.Equal(t, strings.Count(entries, "focus"), 2)
	harness.Equal(t, utf8.RuneCountInString(entries) <= 24000, true)
	harness.Lacks(t, entries, "another project's")
	harness.Lacks(t, offered(M{"selectedWorkspaceID": "/nowhere", "selectedCategoryID": "unknown", "selectedGroupID": "none"}), "focus")
}

func TestWhatTheModelSaysIsRedacted(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	script := h.Model.Script(says(t, harness.APIKey, M{"kind": "create-memory", "text": secret}))
	harness.Equal(t, h.Post(sideChat, M{"message": script.Marker}).Body, `{"text":"[REDACTED]","actions":[{"kind":"create-memory","text":"[REDACTED]"}]}`)
}

func TestAProjectHasOneSideChatAtATime(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	other, _ := otherProject(h)
	hold := mockmodel.NewHold()
	first := beginSideChat(t, h, h.Model.Script(mockmodel.Say("first").After(hold)).Marker)
	harness.Await(t, hold.Arrived)

	h.Post(sideChat, M{"message": "hi"}).Fails(409, api.Conflict)
	h.Command(api.CommandMemorySideChat, M{"message": "hi"}).Fails(409, api.Conflict)
	other.Post(sideChat, M{"message": "hi"}).OK()
	h.Command(api.CommandMemoryAssistantSend, M{"message": "hi"}).OK()
	h.Command(api.CommandMemoryAssistantClear, nil).OK()

	hold.Release()
	harness.Equal(t, first.ok(t).Text, "first")
	h.Post(sideChat, M{"message": "hi"}).OK()
}

func TestAClientThatLeavesFreesTheSlot(t *testing.T) {
	t.Parallel()
	// The first candidate would keep the slot for half the deadline.
	h := harness.Start(t, harness.Config("models: {small: mock/small}"))
	hold := mockmodel.NewHold()
	script := h.Model.Script(mockmodel.Say("late").After(hold))
	call := beginSideChat(t, h, script.Marker)
	harness.Await(t, hold.Arrived)
	call.leave()
	harness.Await(t, hold.Dropped)
	harness.Eventually(t, "the slot is free", func() bool { return h.Post(sideChat, M{"message": "hi"}).Status == 200 })
	harness.Equal(t, len(script.Requests()), 1)
}

func TestShutdownEndsCallsToTheModel(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	marker := h.Model.Script(mockmodel.Say("late").After(hold)).Marker
	chat, send := beginSideChat(t, h, marker), beginSend(t, h, marker)
	harness.Await(t, hold.Arrived)
	harness.Await(t, hold.Arrived)
	h.Terminate()
	chat.fails(t, api.ShuttingDown)
	send.fails(t, api.ShuttingDown)
}
