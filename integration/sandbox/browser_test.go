package sandbox_test

import (
	"path/filepath"
	"testing"

	"reeve/integration/harness"
	"reeve/integration/mockmodel"
)

func TestBrowserProfilesAreHiddenFromEveryone(t *testing.T) {
	eachBackend(t, func(t *testing.T, s site) {
		s.WriteFile(filepath.Join(s.UserHome, ".config/tool/settings"), "plain")
		s.serve(full)
		s.check(outcomes{"cat ~/.config/tool/settings": true}) // the profiles appear after the first command

		want := outcomes{"cat ~/.config/tool/settings": true}
		var stored string
		for _, profile := range []string{".config/google-chrome", ".mozilla", "snap/firefox", ".var/app/com.brave.Browser"} {
			stored = s.WriteFile(filepath.Join(s.UserHome, profile, "storage"), "signed in")
			want["cat ~/"+profile+"/storage"] = false
		}
		s.model(nil, want)
		s.check(want)
		harness.Lacks(t, s.use(nil, mockmodel.Use("read", harness.M{"filePath": stored}))[0], "signed in")
		harness.Contains(t, s.use(nil, mockmodel.Use("read", harness.M{"filePath": filepath.Join(s.UserHome, ".config/tool/settings")}))[0], "plain")
		harness.Equal(t, s.Exists(filepath.Join(s.UserHome, ".config/chromium")), false)
	})
}
