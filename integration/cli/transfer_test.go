package cli_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
	"reeve/schema/api"
)

func TestASavedPlanIsRunByName(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	harness.Contains(t, h.CLI("save", writePlan(t, h, harness.Plan(harness.Check("a", "true", "nobody")))).Want(2).Stderr, "plan.json:1:", "nobody")
	harness.Equal(t, h.CLI("project", "list").Want(0).Stdout, "")

	first := h.CLI("save", writePlan(t, h, harness.Plan(harness.Check("a", "touch old"))), "--name", "nightly").Want(0)
	harness.Equal(t, query(h, "revision", "save", writePlan(t, h, harness.Plan(harness.Check("a", "touch new"))), "--name", "nightly"), "2")
	harness.Equal(t, query(h, "#.name", "list", "--saved"), `["nightly"]`)

	harness.Contains(t, h.CLI(append(hinted(t, first.Stderr, "run"), "-y")...).Want(0).Stderr, "touch new")
	harness.Equal(t, h.Exists("new") && !h.Exists("old"), true)
	harness.Equal(t, query(h, "definitionID", "show"), query(h, "0.id", "list", "--saved"))
}

func TestExportAndImport(t *testing.T) {
	t.Parallel()
	from, to := harness.Start(t), harness.New(t)
	run := from.Run(harness.Plan(harness.Agent("say", from.Model.Script(mockmodel.Say("grüße")).Marker))).Want(api.Completed)
	path := filepath.Join(from.Root, "run.json")
	harness.Equal(t, query(from, "runID", "export", "-o", path), run.ID)
	export := from.CLI("export").Want(0).Stdout
	harness.Equal(t, from.ReadFile(path), export)

	tampered := to.WriteFile("../bad.json", strings.Replace(export, `"Task say"`, `7`, 1))
	harness.Contains(t, to.CLI("import", tampered).Want(2).Stderr, "bad.json:")
	harness.Contains(t, to.CLI("import", to.WriteFile("../cut.json", export[:40])).Want(2).Stderr, "cut.json:", "not valid JSON")
	harness.Equal(t, to.CLI("project", "list").Want(0).Stdout, "")

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(export, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	id := strings.TrimSpace(to.CLI("import", to.WriteFile("../wide.json", wide)).Want(0).Stdout)
	harness.Contains(t, to.CLI("show", id).Want(0).Stdout, "imported", "✓ say")
	harness.Contains(t, to.CLI("artifacts", id).Want(0).Stdout, "grüße")

	piped := to.Cmd("import", "-")
	piped.Stdin = strings.NewReader(from.CLI("export", "--no-plan").Want(0).Stdout)
	id = strings.TrimSpace(to.Launch(piped).Wait().Want(0).Stdout)
	harness.Equal(t, query(to, "[imported,planHash]", "show", id), "[true]")
	harness.Contains(t, to.CLI("show", id).Want(0).Stdout, "✓ say")
}

func TestAnExportLargerThanAnyOtherRequestIsImported(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	output := strings.Repeat("long ", 50_000) + "end"
	script := h.Model.Script(mockmodel.Say(output))
	var tasks []harness.M
	for _, id := range strings.Fields("a b c d e f") {
		tasks = append(tasks, harness.Agent(id, script.Marker))
	}
	h.Run(harness.Plan(tasks...)).Want(api.Completed)
	path := filepath.Join(h.Root, "run.json")
	h.CLI("export", "-o", path).Want(0)

	id := strings.TrimSpace(h.CLI("import", path).Want(0).Stdout)
	harness.Equal(t, strings.Count(h.CLI("export", id).Want(0).Stdout, output), len(tasks))

	// The room is for an import alone, over the socket, with a full token.
	body := `{"type": "workflow.import", "export": ` + h.ReadFile(path) + "}"
	viewer := h.Socket.Command(api.CommandTokenCreate, harness.M{"name": "viewer", "readOnly": true}).OK().Str("token")
	h.Socket.Post("/command", io.MultiReader(strings.NewReader(body))).OK()
	for _, refused := range []*harness.Response{
		h.Post("/command", body),
		h.Socket.WithToken(viewer).Post("/command", body),
		h.Socket.Post("/command", strings.Replace(body, "workflow.import", "workflow.save", 1)),
	} {
		harness.Contains(t, refused.Fails(413, api.PayloadTooLarge).Str("error"), "limits.body_bytes")
	}
	tooLarge := h.Socket.Post("/command", body+strings.Repeat(" ", api.MaxImportBytes+1-len(body)))
	harness.Contains(t, tooLarge.Fails(413, api.PayloadTooLarge).Str("error"), "the limit on an import", "67108864")
}
