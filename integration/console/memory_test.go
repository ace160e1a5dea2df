package console

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"reeve/integration/browser"
	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func memo(text string) browser.Target { return browser.CSS(".memo", text) }

func TestMemoryIsAddedSearchedEditedAndDeleted(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	p := showPage(t, h, "#/memory")
	p.See(browser.Text("Nothing is remembered yet"))

	p.Click(button("Add entry"))
	p.Fill(browser.Label("Fact"), "Test with make check")
	p.Fill(browser.Role("combobox", "Category"), "Commands")
	p.Click(browser.Role("checkbox", "Pin it"))
	p.Click(button("Save"))
	harness.Contains(t, p.See(memo("make check")), "Pinned", "Commands")

	id := h.Command(api.CommandMemoryAdd, harness.M{"text": "Releases are cut on Fridays"}).OK().Str("id")
	p.See(memo("Fridays"))
	p.Fill(browser.Label("Search memory"), "releases")
	p.Gone(memo("make check"))

	p.Click(button("Edit").In(memo("Fridays")))
	p.Fill(browser.Label("Fact"), "Releases are cut on Mondays")
	h.Command(api.CommandMemoryUpdate, harness.M{"id": id, "text": "Releases are cut daily"}).OK()
	p.See(browser.Role("alert", "now says: Releases are cut daily"))
	p.Click(button("Replace it"))

	p.Click(button("Delete").In(memo("Mondays")))
	p.Click(button("Delete entry"))
	p.See(browser.Text("No entry matches"))
	harness.Equal(t, h.Command(api.CommandMemoryList, nil).OK().Strings("items.#.text"), []string{"Test with make check"})
}

func TestTheAssistantProposesAndAPersonDecides(t *testing.T) {
	t.Parallel()
	browser.Need(t)
	h := harness.Start(t)
	id := h.Command(api.CommandMemoryAdd, harness.M{"text": "Install with npm"}).OK().Str("id")
	script := h.Model.Sequence(mockmodel.Fail(503, "busy"), mockmodel.Say(harness.JSON(t, harness.M{
		"reply": "Two **changes**.",
		"actions": []harness.M{
			{"kind": "edit-memory", "targetID": id, "text": "Install with pnpm"},
			{"kind": "create-memory", "text": "Avoid yarn"},
		},
	})))
	p := showPage(t, h, "#/memory")
	message := browser.Label("Message")
	p.Fill(message, "We use pnpm. "+script.Marker)
	p.Press(kb.Enter)
	p.See(browser.Role("alert", "The memory model is unavailable"))
	harness.Contains(t, p.See(message), "We use pnpm.")
	p.Press(kb.Enter)
	p.See(browser.CSS(".assistant strong", "changes"))

	change := browser.CSS(".proposal", "Install with npm")
	p.Click(button("Reword").In(change))
	p.Fill(browser.Label("Proposed text"), "Install with pnpm 10")
	p.Click(button("Approve").In(change))
	p.Gone(change)
	p.Click(button("Reject").In(browser.CSS(".proposal", "Avoid yarn")))
	p.Gone(browser.Role("region", "Proposals"))
	p.See(memo("pnpm 10"))
	harness.Equal(t, h.Command(api.CommandMemoryList, nil).OK().Strings("items.#.text"), []string{"Install with pnpm 10"})

	p.Click(button("Clear"))
	p.See(browser.Text("Ask about memory"))
}
