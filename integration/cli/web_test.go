package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/integration/harness"
)

func TestWebSaysHowToTurnTheListenerOn(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	harness.Contains(t, h.CLI("web").Want(2).Stderr, h.ConfigFile(), "listen: 127.0.0.1:4096")

	h.Configure("listen: 127.0.0.1:0")
	got := h.CLI("web").Want(0)
	harness.Contains(t, got.Stdout, "/console/#code=")
	harness.Contains(t, got.Stderr, "No browser was opened", "reeve project add")
	harness.Equal(t, h.CLI("project", "list").Want(0).Stdout, "")
}

func TestWebKeepsTheCodeOutOfTheBrowsersArguments(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	record := filepath.Join(h.Root, "arguments")
	h.Env = append(h.Env, "BROWSER=false:"+h.WriteFile(filepath.Join(h.Root, "browser"), "#!/bin/sh\necho \"$@\" >"+record+".new; mv "+record+".new "+record)+" --tab %s")
	harness.Contains(t, h.CLI("web", "--print").Want(0).Stdout, h.URL+"/console/#code=", "&project="+h.ProjectID)
	harness.Equal(t, h.Exists(record), false)

	link := strings.TrimSpace(h.CLI("web").Want(0).Stdout)
	harness.Eventually(t, "the browser", func() bool { return h.Exists(record) })
	page := filepath.Join(h.StateDir(), "console.html")
	harness.Equal(t, h.ReadFile(record), "--tab file://"+page+"\n")
	harness.Contains(t, h.ReadFile(page), "url="+strings.ReplaceAll(link, "&", "&amp;"))
	if info, err := os.Stat(page); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the page is not private: %v, %v", info, err)
	}
}
