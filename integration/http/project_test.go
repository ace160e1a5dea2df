package http_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

func TestSelectingAProject(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, harness.Files{"sub/file": ""})
	bare := h.WithProject("")
	selected := func(c *harness.Client, query string) string {
		t.Helper()
		return c.Post("/workflow/start?"+query, M{"plan": waiting()}).OK().Str("definition.projectID")
	}
	harness.Equal(t, selected(bare, ""), h.ProjectID)

	// Decoding this name would turn it into the other.
	literal, decoded := h.NewRepo("a%20b", harness.Files{"f": ""}), h.NewRepo("a b", harness.Files{"f": ""})
	literalID, decodedID := h.AddProject(literal), h.AddProject(decoded)
	link := filepath.Join(h.Root, "link")
	harness.Must(t, os.Symlink(filepath.Join(h.Project, "sub"), link))
	for value, want := range map[string]string{
		h.Project: h.ProjectID, h.Project + "//": h.ProjectID, h.Project + "/sub/..": h.ProjectID, link + "/..": h.ProjectID,
		url.PathEscape(h.Project): h.ProjectID, literal: literalID, url.PathEscape(literal): literalID, url.PathEscape(decoded): decodedID,
	} {
		harness.Equal(t, selected(bare, "directory="+url.QueryEscape(value)), want)
		harness.Equal(t, selected(bare, "workspace="+url.QueryEscape(value)), want)
		harness.Equal(t, selected(bare.WithHeader(api.HeaderDirectory, value), ""), want)
		harness.Equal(t, selected(bare.WithHeader(api.HeaderWorkspace, value), "workspace="+want), want)
	}

	bare.Get("/workflow").Fails(400, api.ProjectRequired)
	for _, query := range []string{"directory=", "workspace=", "directory=project", "workspace=.", "directory=" + h.ProjectID, "directory=%25252Ftmp"} {
		bare.Get("/workflow?"+query).Fails(400, api.BadRequest)
	}
	for _, query := range []string{"directory=" + h.Project + "/sub", "directory=" + h.Root, "directory=" + h.Root + "/none", "workspace=prj_none"} {
		bare.Get("/workflow?"+query).Fails(404, api.NotFound)
	}
	h.Get("/workflow?workspace="+literalID).Fails(403, api.WorkspaceMismatch)
	harness.Equal(t, h.Command(api.CommandProjectList, nil).OK().Int("#"), 3)
}

func TestRemovedProjectComesBackWithItsRuns(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	harness.Equal(t, h.AddProject(h.Project+"/"), h.ProjectID)
	for _, dir := range []string{"", "project", h.Project + "/README.md", h.Root + "/none"} {
		h.Command(api.CommandProjectAdd, M{"directory": dir}).Fails(400, api.BadRequest)
	}
	runID, project := h.StartRun(waiting()), M{"id": h.ProjectID}
	harness.Equal(t, h.Command(api.CommandProjectRemove, project).Status, 400)
	h.Command(api.CommandWorkflowStop, M{"runID": runID}).OK()
	h.Wait(runID)
	harness.Equal(t, h.Command(api.CommandProjectRemove, project).OK().Body, "true")
	h.Restart()
	h.Command(api.CommandProjectRemove, project).Fails(404, api.NotFound)
	h.Get("/workflow").Fails(404, api.NotFound)
	h.WithProject("").Get("/workflow").Fails(400, api.ProjectRequired)
	harness.Equal(t, h.AddProject(h.Project), h.ProjectID)
	h.Get("/workflow/" + runID).OK()
}

func TestProjectsAreKeptApart(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	dir := h.NewRepo("other", harness.Files{"f": ""})
	h.AddProject(dir)
	other := h.WithProject(dir)
	saved := h.Post("/workflow/save", M{"plan": waiting().With("name", "confidential")}).OK()
	start := func() *harness.Run {
		return h.Wait(h.Post("/workflow/start", M{"revisionID": saved.Str("revisionID")}).OK().Str("run.id"))
	}
	// Some controls would act only on a live run, and others only on one that has ended.
	live, ended := start(), start()
	h.Command(api.CommandWorkflowReject, M{"runID": ended.ID, "taskID": "ask"}).OK()
	ended = h.Wait(ended.ID).Want(api.Failed)
	sessionID := h.Post("/session", M{"title": "confidential"}).OK().Str("id")

	for _, e := range endpoints(t, h) {
		t.Run(e.String(), func(t *testing.T) {
			other, members := other.WithT(t), M{}
			for name, value := range (M{"taskID": "ask", "phaseID": "main", "plan": oneTask(), "parts": []M{{"type": "text", "text": "hello"}}}) {
				if e.takes(name) {
					members[name] = value
				}
			}
			refused := func(answer *harness.Response) {
				t.Helper()
				harness.Lacks(t, answer.Fails(403, api.WorkspaceMismatch).Body, "confidential", h.Project, h.ProjectID)
			}
			if e.inProject {
				e.call(h.WithT(t).WithProject(""), live.ID, "").Fails(400, api.ProjectRequired)
			}
			if e.takesRun {
				refused(e.send(other, live.ID, "", members))
				refused(e.send(other, ended.ID, "", members))
				e.send(other, "wf_run_none", "", members).Fails(404, api.NotFound)
			}
			// A reply names a request, and another project's is not found.
			if strings.Contains(e.path, "{sessionID}") || e.takes("sessionID") && e.command != api.CommandReviewReply {
				refused(e.about(other, sessionID, members))
				e.about(other, "ses_none", members).Fails(404, api.NotFound)
			}
			for _, id := range []string{"definitionID", "revisionID"} {
				if e.takes(id) {
					refused(e.send(other, "", "", members.With(id, saved.Str(id))))
					e.send(other, "", "", members.With(id, "wf_none")).Fails(404, api.NotFound)
				}
			}
		})
	}
	harness.Equal(t, other.Get("/workflow").OK().Body, "[]")
	harness.Equal(t, other.Get("/session").OK().Strings(`#(title=="confidential")#.id`), []string{})
	harness.Equal(t, h.Get("/session/"+sessionID+"/message").OK().Body, "[]")
	for _, list := range []string{api.CommandWorkflowList, api.CommandWorkflowStatus, api.CommandWorkflowDefinitions, api.CommandInteractionList} {
		harness.Contains(t, h.Command(list, nil).OK().Body, "wf_")
		harness.Lacks(t, other.Command(list, nil).OK().Body, "wf_")
	}
	harness.Equal(t, h.GetRun(live.ID).Run, live.Run)
	harness.Equal(t, h.GetRun(ended.ID).Run, ended.Run)
	harness.Equal(t, h.Command(api.CommandWorkflowDefinitions, nil).OK().Int("items.0.currentRevision"), 1)
}
