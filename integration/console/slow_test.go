package console

import (
	"fmt"
	"testing"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/schema/api"
)

// holdReply lets the next command of a type reach the daemon, and keeps its reply from the page until release.
func holdReply(p *browser.Page, command string) (release func()) {
	browser.Eval[bool](p, fmt.Sprintf(`{
		const real = fetch, held = Promise.withResolvers(), read = Promise.withResolvers();
		window.release = () => (held.resolve(), read.promise);
		window.fetch = async (path, init) => {
			if (!init.body?.includes('"type":%q')) return real(path, init);
			window.fetch = real;
			const body = await (await real(path, init)).json();
			await held.promise;
			return {ok: true, json: async () => (setTimeout(read.resolve, 0, true), body)};
		};
		true
	}`, command))
	return func() { browser.Eval[bool](p, "release()") }
}

func off(label string) browser.Target { return browser.CSS("button[aria-disabled]", label) }

func TestControlsAreOffUntilTheLastOneHasItsReply(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	p := showRun(t, h, h.StartRun(harness.Plan(gateTask("ask", "Ask"))))
	release := holdReply(p, api.CommandWorkflowPause)
	p.Click(control("Pause"))
	p.See(off("Resume"))
	p.See(off("Stop"))
	release()
	p.Click(control("Resume"))
	p.See(runState(api.NeedsInput))
}

func TestAMergeOffersNothingUntilItsRequestHasItsReply(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := startShop(t)
	p := showRun(t, h, h.Run(harness.Plan(shellTask("a", "echo 3 > price")).With("workspace", inWorktree)).Want(api.Completed).ID)
	p.Click(control("Merge"))
	release := holdReply(p, api.CommandWorkflowMerge)
	p.Click(button("Only make a branch"))
	p.See(mergeSays("On a branch"))
	p.See(off("Check the merge"))
	release()
	p.Click(button("Check the merge"))
	p.See(mergeSays("Ready to merge"))
}

func TestTheWorkflowPickedLastIsTheOneThatStarts(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	files := harness.Files{}
	for _, name := range []string{"alpha", "beta", "gamma"} {
		files[".reeve/workflows/"+name+".yaml"] = harness.JSON(t, harness.Plan(harness.Check("say", "echo "+name)).With("name", name))
	}
	h := harness.Start(t, files)
	p := showPage(t, h, "#/new")
	pick := func(name string) { p.Click(button(name).In(browser.Role("group", "Workflows"))) }
	release := holdReply(p, api.CommandWorkflowLibraryGet)
	pick("beta")
	p.Fill(planField, "typed since")
	release()
	harness.Equal(t, p.See(planField), "typed since")

	pick("alpha")
	p.See(browser.CSS(".unasked", "echo alpha"))

	release = holdReply(p, api.CommandWorkflowLibraryGet)
	pick("beta")
	p.See(off("Start run")) // which would start alpha
	pick("gamma")
	p.See(browser.CSS(".unasked", "echo gamma"))
	release()
	p.See(browser.CSS("[aria-pressed=true]", "gamma"))

	// What is chosen while a workflow is being read is kept.
	release = holdReply(p, api.CommandWorkflowLibraryGet)
	pick("beta")
	p.Fill(browser.Label("Permission"), "Ask")
	release()
	p.Click(button("Start run"))
	p.See(runState(api.Completed))
	started := h.Command(api.CommandWorkflowList, nil).OK()
	harness.Equal(t, []string{started.Str("items.0.name"), started.Str("items.0.grant")}, []string{"beta", "ask"})
}
