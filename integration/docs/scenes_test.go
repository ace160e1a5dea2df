package docs_test

import (
	"os"
	"path/filepath"
	"strings"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

// scenes has each command of reeve that the manual gives outside a block.
var scenes = map[string]scene{
	"":          {(*stage).liveView, `WATCHED|Usage:`},
	"watch":     {(*stage).liveView, `WATCHED`},
	"web":       {nil, `http://127\.0\.0\.1:\d+/`},
	"init":      {(*stage).uninitialised, `project\.yaml`},
	"workflows": {given(values{"NAME": "fix"}), `Reproduce a bug`},
	"run":       {(*stage).plans, `(?i)completed`},
	"save":      {(*stage).plans, `(?i)saved`},
	"plan":      {(*stage).drafter, `It is tidy`},
	"schema":    {given(values{"KIND": "config"}), `json-schema\.org`},
	"demo":      {nil, `Receipt  verified`},
	"ask":       {given(values{"PROMPT": "Hello"}), `\bok\b`},
	"abort":     {(*stage).busySession, `is idle`},
	"inbox":     {waiting(api.NeedsInput), `Ship it\?`},
	"answer":    {waiting(api.Completed), `Ship it\?`},

	"list":      {(*stage).listed, `test|nightly`},
	"show":      {(*stage).finished, `(?i)completed`},
	"output":    {(*stage).finished, `Done\.`},
	"receipt":   {(*stage).finished, `Receipt`},
	"events":    {(*stage).finished, `completed`},
	"artifacts": {(*stage).finished, `Done\.`},
	"diff":      {(*stage).changed, `work-\d+`},

	"approve": {waiting(api.Completed), `Approved`},
	"reject":  {waiting(api.Failed), `Rejected`},
	"pause":   {waiting(api.Paused), `Paused`},
	"stop":    {waiting(api.Stopped), `Stopped`},
	"resume":  {(*stage).paused, `Resumed`},
	"retry":   {(*stage).failed, `Retrying`},
	"verify":  {(*stage).blocked, `Verifying`},
	"accept":  {(*stage).blocked, `Accepted`},
	"steer":   {(*stage).working, `Steered a`},

	"merge":  {(*stage).toMerge, `work-\d+`},
	"clean":  {(*stage).toClean, `(?i)remove`},
	"export": {(*stage).finished, `"receipts"|\.json`},
	"import": {(*stage).exported, `wf_run_`},
	"delete": {(*stage).toDelete, `Deleted`},

	"memory":           {nil, `Usage:`},
	"memory add":       {(*stage).remembered, `fresh words`},
	"memory list":      {(*stage).remembered, `old words`},
	"memory edit":      {(*stage).toEdit, `pinned`},
	"memory remove":    {(*stage).remembered, `(?i)removed|deleted`},
	"memory chat":      {(*stage).chatted, `One idea|\bok\b`},
	"memory proposals": {(*stage).proposed, `mpr_`},
	"memory resolve":   {(*stage).proposed, `applied|rejected`},

	"doctor":         {nil, `ok +git`},
	"models":         {nil, `mock/model`},
	"notify test":    {(*stage).notified, `ok`},
	"plugin list":    {nil, `ok .*mock`},
	"plugin check":   {(*stage).plugin, `ok +engine exit`},
	"serve":          {(*stage).secondHome, `shutting down`},
	"stop-daemon":    {(*stage).toStop, `(?i)stopped`},
	"token create":   {(*stage).unusedName, `\S{32}`},
	"token list":     {nil, `test`},
	"token revoke":   {(*stage).token, `(?i)revoked`},
	"project add":    {(*stage).folder, `\w{8}`},
	"project list":   {nil, `/project`},
	"project remove": {(*stage).registered, `(?i)removed|unregistered`},
	"backup":         {(*stage).backup, `backup-\d+`},
	"version":        {nil, `^reeve \S+\n$`},

	"completion bash":       {nil, `__start_reeve`},
	"completion zsh":        {nil, `compdef _reeve reeve`},
	"completion powershell": {nil, `Register-ArgumentCompleter`},
	"completion fish":       {nil, `complete -c reeve`},
}

func given(v values) func(*stage) values { return func(*stage) values { return v } }

// becomes has the test wait, after the command, for a run to reach a state.
func (s *stage) becomes(runID string, state api.State) {
	s.afterwards = func() { s.WaitFor(runID, func(run *harness.Run) bool { return run.State == state }) }
}

// waiting stages a run at a gate, which the command takes to a state.
func waiting(then api.State) func(*stage) values {
	return func(s *stage) values {
		s.newProject() // where this is the only request
		run := s.StartRun(harness.Plan(gate))
		request := s.AwaitRequest()
		s.becomes(run, then)
		return values{"RUN": run, "TASK": "ship", "REQUEST": request.ID, "...": "approve"}
	}
}

func (s *stage) newProject() {
	s.Project = s.NewRepo(s.unique("project"), shop)
	s.AddProject(s.Project)
}

// liveView quits once a run is shown. Its name is in capitals, since only cells that change are drawn.
func (s *stage) liveView() values {
	s.replies["WATCHED"] = "q"
	return s.complete(harness.Plan(harness.Agent("a", "Work.")).With("name", "WATCHED"))
}

func (s *stage) uninitialised() values {
	s.Project = s.NewRepo(s.unique("project"), calendar)
	s.afterwards = func() { harness.Contains(s.t, s.ReadFile(".reeve/project.yaml"), "go test ./...") }
	return nil
}

// plans stages each kind of thing that can be run.
func (s *stage) plans() values {
	plan := harness.Plan(harness.Agent("a", "{{params.bug}}")).With("params", M{"bug": M{"description": "Any text", "default": "none"}})
	s.WriteFile("fix.json", harness.JSON(s.t, plan))
	s.WriteFile(".reeve/workflows/nightly.yaml", harness.JSON(s.t, plan))
	switch fields := strings.Fields(s.line); {
	case strings.Contains(s.line, "--saved"):
		s.CLI("save", "fix.json", "--name", "nightly").Want(0)
	case fields[2] == "fix":
		s.playFix(done, done)
	case fields[2] == "feature":
		s.Model.Auditor(mockmodel.Pass("goal-met", "tested", "tests-intact"))
	case fields[2] == "review":
		s.Model.On("# Your task: Review ", mockmodel.Say("[]"))
		s.Model.On("# Your task: Collect the findings", mockmodel.Say(`{"verify": [], "overflow": []}`))
	}
	return values{"PLAN": "fix.json", "NAME": "nightly", "NAME=VALUE...": "bug=some"}
}

func (s *stage) drafter() values {
	draft := mockmodel.Say("```yaml\nname: tidy\nobjective: It is tidy.\ntasks: [{kind: check, id: a, title: Look, command: git status}]\n```")
	goal := "goal-to-draft"
	if quoted := strings.Split(s.line, `"`); len(quoted) > 1 && quoted[1] != "…" {
		goal = quoted[1]
	}
	s.Model.On(goal, draft)
	return values{"GOAL": goal, "…": goal, "FILE": s.unique("draft") + ".yaml"}
}

func (s *stage) busySession() values {
	hold := mockmodel.NewHold()
	s.t.Cleanup(hold.Release) // or a failure would leave the project busy
	session := s.Post("/session", M{}).OK().Str("id")
	s.Post("/session/"+session+"/prompt_async", M{"parts": []M{{"type": "text", "text": s.Model.Script(done.After(hold)).Marker}}})
	harness.Await(s.t, hold.Arrived)
	s.afterwards = func() { harness.Await(s.t, hold.Dropped) }
	return values{"SESSION": session}
}

func (s *stage) complete(plan M) values {
	return values{"RUN": s.Run(plan).Want(api.Completed).ID, "TASK": "a"}
}

func (s *stage) finished() values {
	return s.complete(harness.Plan(harness.Agent("a", s.Model.Script(done).Marker)))
}

func (s *stage) listed() values {
	s.CLI("save", s.WriteFile("plan.json", harness.JSON(s.t, harness.Plan(gate))), "--name", "nightly").Want(0)
	s.finished()
	return values{"N": "5"}
}

func (s *stage) changed() values {
	task := harness.Agent("a", s.Model.Script(write(s.unique("work"), "new\n"), done).Marker)
	return s.complete(harness.Plan(task.With("workspace", inWorktree)))
}

func (s *stage) toMerge() values {
	s.afterwards = func() { harness.Equal(s.t, s.Git("show", "main:"+s.unique("work")), "new") }
	return s.changed()
}

func (s *stage) toClean() values {
	return s.complete(harness.Plan(harness.Agent("a", "Look.")).With("workspace", inWorktree))
}

func (s *stage) toDelete() values {
	run := s.finished()
	s.afterwards = func() { s.CLI("show", run["RUN"]).Want(1) }
	return run
}

func (s *stage) exported() values {
	file := s.unique("export") + ".json"
	s.CLI("export", s.finished()["RUN"], "-o", file).Want(0)
	return values{"FILE": file}
}

func (s *stage) paused() values {
	run := waiting(api.NeedsInput)(s)
	s.CLI("pause").Want(0)
	return run
}

// mendable returns a command that fails until the function is called.
func (s *stage) mendable() (command string, mend func()) {
	return "test -e " + s.unique("mended"), func() { s.WriteFile(s.unique("mended"), "") }
}

func (s *stage) failed() values {
	command, mend := s.mendable()
	run := s.Run(harness.Plan(harness.Check("a", command))).Want(api.Failed)
	mend()
	s.becomes(run.ID, api.Completed)
	return values{"RUN": run.ID, "TASK": "a", "PHASE": "main"}
}

func (s *stage) blocked() values {
	command, mend := s.mendable()
	run := s.Run(harness.Plan(harness.Agent("a", "Work.")).With("contract", checkedBy(command))).Want(api.Blocked)
	mend()
	s.becomes(run.ID, api.Completed)
	return values{"RUN": run.ID, "WHY": "enough"}
}

func (s *stage) working() values {
	hold := mockmodel.NewHold()
	s.t.Cleanup(hold.Release) // or a failure would leave the project busy
	agent := s.Model.Script(mockmodel.Inspect().After(hold), done)
	run := s.StartRun(harness.Plan(harness.Agent("a", agent.Marker)))
	harness.Await(s.t, hold.Arrived)
	s.afterwards = func() {
		hold.Release()
		s.Wait(run).Want(api.Completed)
		harness.Contains(s.t, agent.Last().LastMessage(), "Leave the public API")
	}
	return values{"RUN": run, "TASK": "a", "MESSAGE": `"Leave the public API"`}
}

func (s *stage) remembered() values {
	id := s.Command("memory.add", M{"text": s.unique("old words"), "categoryID": "stack", "groupID": "g"}).OK().Str("id")
	return values{"ID": id, "TEXT": `"` + s.unique("fresh words") + `"`, "WORD...": "old", "S": "project", "C": "stack", "G": "g"}
}

// toEdit adds one of the flags, which the manual gives in words.
func (s *stage) toEdit() values {
	entry := s.remembered()
	entry["ID"] += " --pin"
	return entry
}

func (s *stage) chatted() values {
	s.proposed()
	return values{"MESSAGE": "Hello"}
}

func (s *stage) proposed() values {
	chat := s.Model.Script(mockmodel.Say(harness.JSON(s.t, M{"reply": "One idea.", "actions": []M{{"kind": "create-memory", "text": s.unique("fact")}}})))
	return values{"ID": s.Command("memory.assistant.send", M{"message": chat.Marker}).OK().Str("proposals.0.id"), "TEXT": s.unique("mine")}
}

func (s *stage) notified() values {
	mark := filepath.Join(s.Root, "notified")
	harness.Must(s.t, os.RemoveAll(mark))
	s.afterwards = func() { harness.Equal(s.t, s.Exists(mark), true) }
	return nil
}

func (s *stage) plugin() values {
	return values{"PATH": s.WriteFile(s.unique("plugin"), "#!/bin/sh\nexec reeve plugin serve engine native\n"), "ARG...": "--any"}
}

// secondHome leaves room for another daemon, and ends it with Ctrl-C.
func (s *stage) secondHome() values {
	s.Env = append(s.Env, "REEVE_HOME="+filepath.Join(s.Root, s.unique("home")))
	s.replies["serving"] = "\x03"
	return values{"ADDRESS": "127.0.0.1:0"}
}

func (s *stage) toStop() values {
	s.secondHome()
	s.CLI("list").Want(0)
	s.afterwards = func() { harness.Contains(s.t, s.types("reeve stop-daemon"), "No daemon") }
	return nil
}

func (s *stage) unusedName() values { return values{"NAME": s.unique("token")} }

func (s *stage) token() values {
	token := strings.TrimSpace(s.CLI("token", "create", s.unique("token")).Want(0).Stdout)
	s.afterwards = func() { harness.Equal(s.t, s.WithToken(token).Get("/workflow").Status, 401) }
	return s.unusedName()
}

func (s *stage) folder() values { return values{"DIR": s.NewRepo(s.unique("folder"), nil)} }

func (s *stage) registered() values {
	dir := s.folder()["DIR"]
	s.afterwards = func() { harness.Lacks(s.t, s.CLI("project", "list").Want(0).Stdout, dir) }
	return values{"DIR": dir, "ID": s.AddProject(dir)}
}

func (s *stage) backup() values {
	s.afterwards = func() { harness.Contains(s.t, s.ReadFile(s.unique("backup")), "SQLite format 3") }
	return values{"FILE": s.unique("backup")}
}
