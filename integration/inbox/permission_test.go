package inbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// decide replies to the next permission request, and returns it.
func decide(h *harness.Reeve, reply string) api.Permission {
	id := h.AwaitRequest().ID
	var open []api.Permission
	h.Get("/permission").OK().Decode(&open)
	h.Permit(id, reply).OK()
	return open[0]
}

func TestWhatARequestShows(t *testing.T) {
	t.Parallel()
	const lookalike = "password=hunter2hunter2"
	h := harness.Start(t, harness.Config("permission: ask\nrules: [{permission: task, action: ask}, {permission: read, pattern: 'private/*', action: ask}]"),
		harness.Files{"a.txt": "old\n", ".env": "x", "private/b": "", "keyed": harness.APIKey + "\n"})
	outside := h.WriteFile(filepath.Join(h.Root, "far/file"), "")
	harness.Must(t, os.Symlink("a.txt", h.Path("alias")))
	huge := "touch " + strings.Repeat("x", 20_000)
	for _, c := range []struct {
		turn          mockmodel.Turn
		context, step string
		detail        []string
	}{
		{mockmodel.Use("edit", M{"filePath": "alias", "oldString": "old", "newString": "new"}), `edit ["a.txt"] ["*"]`, "mode", []string{"@@", "\n-old\n+new\n"}},
		{write("big", strings.Repeat("line\n", 5000)), `edit ["big"] ["*"]`, "mode", []string{"+line", "cut"}},
		{write("keyed", lookalike), `edit ["keyed"] ["*"]`, "mode", []string{"-[REDACTED]", "+" + lookalike}},
		{write(".git/note", "x"), `edit [".git/note"] []`, "protected", []string{"+x"}},
		{read(".env"), `read [".env"] [".env"]`, "mode", []string{h.Path(".env")}},
		{mockmodel.Use("glob", M{"pattern": "*", "path": "private/b"}), `read ["private/b"] ["*"]`, "rule", []string{h.Path("private/b")}},
		{read("../far/file"), fmt.Sprintf(`external_directory [%q] [%q]`, outside, filepath.Dir(outside)+"/*"), "mode", []string{outside}},
		{mockmodel.Use("bash", M{"command": "ls\ngo test ./... | rm x", "workdir": "private"}), `bash ["go test ./..." "rm x"] ["go test *" "rm x"]`, "mode", []string{"ls\ngo test ./... | rm x", h.Path("private")}},
		{bash(lookalike + " make"), `bash ["` + lookalike + ` make"] []`, "mode", []string{lookalike, h.Project}},
		{bash(`rm "mock-"key-5f1c9e27b3`), `bash ["rm [REDACTED]"] ["rm [REDACTED]"]`, "mode", nil},
		{bash(huge), `bash ["` + huge + `"] ["touch *"]`, "mode", []string{huge}},
		{mockmodel.Use("task", M{"description": "Look", "prompt": "Look around.", "subagent_type": "explore"}), `task ["explore"] ["explore"]`, "rule", []string{"Look around."}},
	} {
		w := inRun(h, "build", c.turn)
		request := h.AwaitRequest()
		item := decide(h, api.ReplyReject)
		shown := item.Metadata
		harness.Equal(t, fmt.Sprintf("%s %q %q", item.Permission, item.Patterns, item.Always), c.context)
		harness.Equal(t, request.PermissionContext, &item.PermissionContext)
		harness.Equal(t, []string{shown.Title, shown.Detail, shown.Reason, shown.RunID, shown.TaskID}, []string{request.Title, request.Detail, request.Reason, w.runID, request.TaskID})
		harness.Equal(t, strings.HasPrefix(shown.Reason, c.step+":"), true)
		harness.Equal(t, shown.Title == "" || strings.Contains(shown.Title, "\n"), false)
		harness.Contains(t, shown.Detail, c.detail...)
		harness.Lacks(t, harness.JSON(t, item), harness.APIKey)
		if item.Permission == "edit" {
			harness.Equal(t, []any{shown.FilePath, shown.Diff, len(shown.Diff) < 16_200}, []any{h.Path(item.Patterns[0]), shown.Detail, true})
		}
		harness.Equal(t, w.finish(), []string{rejected})
	}
	harness.Equal(t, h.Git("status", "--porcelain"), "?? alias")
}

func TestOnceAllowsOneCall(t *testing.T) {
	eachPlace(t, func(t *testing.T, start starter) {
		h := harness.Start(t, askMode)
		w := start(h, "build", write("new/a", "first"), write("new/a", "second"))
		request := h.AwaitRequest()
		harness.Equal(t, h.Exists("new"), false)

		h.Post(permissionKind.reply(request.ID), M{"reply": "once", "message": "ignored"}).OK()
		decide(h, api.ReplyReject)

		harness.Lacks(t, w.finish()[0], "ignored")
		harness.Equal(t, h.ReadFile("new/a"), "first")
	})
}

func TestARejectionSkipsTheRestOfItsReply(t *testing.T) {
	eachPlace(t, func(t *testing.T, start starter) {
		h := harness.Start(t)
		w := start(h, "build", write("before", "").And("bash", M{"command": count}).And("write", M{"filePath": "after", "content": ""}).And("bash", M{"command": count}),
			bash(count), write("later", ""))
		path := permissionKind.reply(h.AwaitRequest().ID)

		h.Post(path, M{"reply": "reject", "message": long(2001)}).Fails(400, api.BadRequest)
		h.Post(path, M{"reply": "reject", "message": long(2000)}).OK()
		h.Post(permissionKind.reply(h.AwaitRequest().ID), M{"reply": "reject", "message": " \n"}).OK()

		results := w.finish()
		harness.Equal(t, []string{results[1], results[4]}, []string{rejected + " Feedback: " + long(2000), rejected})
		harness.Contains(t, results[2], "did not run", "rejected")
		harness.Equal(t, results[3], results[2])
		harness.Equal(t, []bool{h.Exists("before"), h.Exists("count"), h.Exists("after"), h.Exists("later")}, []bool{true, false, false, true})
	})
}

func TestAnAllowRuleLetsNothingRideAlong(t *testing.T) {
	eachPlace(t, func(t *testing.T, start starter) {
		h := harness.Start(t, harness.Config(`rules: [{permission: bash, pattern: "git *", action: allow}]`))
		for command, want := range map[string]string{
			"git status && touch m": `["touch m"] ["touch *"]`, "git status; touch m": `["touch m"] ["touch *"]`,
			"git status | touch m": `["touch m"] ["touch *"]`, "git status\ntouch m": `["touch m"] ["touch *"]`,
			"git log $(touch m)": `["git log $(touch m)" "touch m"] []`, "git status > m": `["git status > m"] []`,
		} {
			w := start(h, "build", bash("git tag -f allowed"), bash(command))
			item := decide(h, api.ReplyReject)
			harness.Equal(t, fmt.Sprintf("%q %q", item.Patterns, item.Always), want)
			w.finish()
		}
		harness.Equal(t, []any{h.Git("tag"), h.Exists("m")}, []any{"allowed", false})
	})
}

func grants(h *harness.Reeve, sessionID string) *harness.Response {
	return h.Command(api.CommandPermissionsList, M{"sessionID": sessionID}).OK()
}

func TestAlwaysLastsForItsSessionAlone(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	config := h.ReadFile(h.ConfigFile())
	w := inSession(h, "build", bash("touch a && mkdir b"), bash("touch c"))
	decide(h, api.ReplyAlways)
	w.finish()
	harness.Equal(t, grants(h, w.sessionID).Get("grants.#.[permission,pattern]").Raw, `[["bash","touch *"],["bash","mkdir *"]]`)

	crash(h)
	w.prompt(bash("mkdir d")).finish()
	harness.Equal(t, []bool{h.Exists("a"), h.Exists("c"), h.Exists("d")}, []bool{true, true, true})

	w = w.prompt(delegate(h.Model.Script(bash("touch no"), bash("ln -s a e"), done)), bash("ln -s a no"))
	harness.Equal(t, decide(h, api.ReplyReject).SessionID == w.sessionID, false)
	decide(h, api.ReplyAlways)
	harness.Equal(t, decide(h, api.ReplyReject).SessionID, w.sessionID)
	w.finish()
	for _, start := range []starter{inSession, inRun} {
		other := start(h, "build", bash("touch no"))
		decide(h, api.ReplyReject)
		other.finish()
	}
	harness.Equal(t, []any{h.Exists("e"), h.Exists("no"), h.ReadFile(h.ConfigFile())}, []any{true, false, config})
}

func TestAnAttemptKeepsItsGrantOverACrashButNotARetry(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	hold := mockmodel.NewHold()
	w := inRun(h, "build", bash("touch a"), bash("touch b").After(hold), mockmodel.Fail(400, "broken"))
	first := decide(h, api.ReplyAlways)
	harness.Await(t, hold.Arrived)
	crash(h)
	hold.Release()
	ended(h, w.runID).Want(api.Failed)
	harness.Equal(t, h.Exists("b"), true)

	h.Post("/workflow/"+w.runID+"/retry-task", M{"taskID": "a"}).OK()

	again := decide(h, api.ReplyReject)
	harness.Equal(t, []any{again.Patterns, again.SessionID == first.SessionID}, []any{first.Patterns, false})
}

func TestAlwaysBeatsNeitherADenyRuleNorAProtectedPath(t *testing.T) {
	eachPlace(t, func(t *testing.T, start starter) {
		h := harness.Start(t, harness.Config("permission: ask\nrules: [{permission: bash, pattern: 'touch no*', action: deny}]"))
		w := start(h, "build", bash("touch a"), bash("touch no"), write("b", ""), write("c", ""),
			write(".git/d", ""), write(".git/d", "again"), write(".env", ""), bash(count), bash(count))
		decide(h, api.ReplyAlways)
		decide(h, api.ReplyAlways)
		for _, c := range [][2]string{{".git/d", api.ReplyAlways}, {".git/d", api.ReplyReject}, {".env", api.ReplyReject}, {count, api.ReplyAlways}} {
			harness.Equal(t, decide(h, c[1]).Patterns, []string{c[0]})
		}
		sessionID := decide(h, api.ReplyReject).SessionID

		harness.Contains(t, w.finish()[1], "denied by the rule")
		harness.Equal(t, grants(h, sessionID).Strings("grants.#.pattern"), []string{"touch *", "*"})
		harness.Equal(t, []any{h.Exists("no"), h.Exists("c"), h.ReadFile(".git/d"), h.ReadFile("count")}, []any{false, true, "", "ran\n"})
	})
}

func TestARevokedGrantAsksAgain(t *testing.T) {
	eachPlace(t, func(t *testing.T, start starter) {
		h := harness.Start(t)
		hold := mockmodel.NewHold()
		w := start(h, "build", bash("touch a; mkdir b"), bash("touch c; mkdir d").After(hold), bash("mkdir e"))
		sessionID := decide(h, api.ReplyAlways).SessionID
		touch := M{"sessionID": sessionID, "grantID": grants(h, sessionID).Str("grants.0.id")}
		h.Command(api.CommandPermissionsRevoke, touch.With("sessionID", h.Post("/session", M{}).OK().Str("id"))).Fails(404, api.NotFound)
		h.Command(api.CommandPermissionsList, M{"sessionID": "ses_unknown"}).Fails(404, api.NotFound)

		h.Command(api.CommandPermissionsRevoke, touch).OK()
		h.Command(api.CommandPermissionsRevoke, touch).Fails(404, api.NotFound)
		hold.Release()
		harness.Equal(t, h.AwaitRequest().PermissionContext.Patterns, []string{"touch c"})
		h.Command(api.CommandPermissionsRevoke, touch.With("grantID", "all")).OK()
		decide(h, api.ReplyReject)
		harness.Equal(t, decide(h, api.ReplyReject).Patterns, []string{"mkdir e"})

		w.finish()
		harness.Equal(t, grants(h, sessionID).Get("grants").Raw, "[]")
	})
}

func TestALinkSwappedWhileARequestWaitsRedirectsNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode          string
		turn          mockmodel.Turn
		shown, target string
	}{
		"a write":             {"ask", write("link/a.key", "changed"), "shown", "other"},
		"a read":              {"ask", read("link/a.key"), "shown", "other"},
		"to an unasked write": {"edits", write("link", "changed"), "shown/a.key", "other/plain"},
		"a command's folder":  {"ask", mockmodel.Use("bash", M{"command": "echo changed > plain", "workdir": "link"}), "shown", "other"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.Start(t, harness.Config("permission: "+c.mode), harness.Files{"shown/a.key": "a", "other/a.key": "unseen", "other/plain": "unseen"})
			harness.Must(t, os.Symlink(c.shown, h.Path("link")))
			w := inRun(h, "build", c.turn)
			request := h.AwaitRequest()
			harness.Contains(t, request.Detail, c.shown)

			harness.Must(t, os.Remove(h.Path("link")))
			harness.Must(t, os.Symlink(c.target, h.Path("link")))
			h.Permit(request.ID, api.ReplyOnce).OK()

			harness.Contains(t, w.finish()[0], "refused", "somewhere else")
			harness.Equal(t, h.Git("status", "--porcelain"), "?? link")
		})
	}
}

func TestAnEditKeepsWhatChangedWhileItWaited(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, askMode, harness.Files{"a": "old"})
	edit := mockmodel.Use("edit", M{"filePath": "a", "oldString": "old", "newString": "new"})
	for meanwhile, want := range map[string]string{"mine, old": "mine, new", "mine": "mine"} {
		h.WriteFile("a", "old")
		w := inRun(h, "build", edit)
		request := h.AwaitRequest()
		h.WriteFile("a", meanwhile)
		h.Permit(request.ID, api.ReplyOnce).OK()
		w.finish()
		harness.Equal(t, h.ReadFile("a"), want)
	}
}

func TestAnApprovedCallIsJudgedUnderTheLatestOverride(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Config("permission: full"))
	for name, c := range map[string]struct {
		override M
		writes   bool
	}{
		"narrowed": {M{"mode": "report-only"}, false},
		"lifted":   {M{"sessionMode": "global_default"}, true},
		"custom":   {M{"mode": "custom"}, true},
	} {
		hold := mockmodel.NewHold()
		child := h.Model.Script(write(name, "").After(hold), done)
		w := inRun(h, "build", delegate(child))
		override := func(body M) { h.Post("/workflow/"+w.runID+"/permission-mode", body).OK() }
		harness.Await(t, hold.Arrived)
		override(M{"sessionMode": "approval"})
		hold.Release()
		request := h.AwaitRequest()

		override(c.override)
		harness.Equal(t, h.Requests(), []api.Request{request})
		h.Permit(request.ID, api.ReplyOnce).OK()

		w.finish()
		harness.Equal(t, []any{name, h.Exists(name)}, []any{name, c.writes})
		harness.Equal(t, strings.Contains(child.Last().ToolResults()[0], "read-only"), !c.writes)
	}
}
