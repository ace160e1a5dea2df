package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// browserProfiles returns the real paths where common browsers keep what sites store, the
// web console's token included. Few of them exist on any one machine.
func browserProfiles() []string {
	var paths []string
	under := func(dir string, names ...string) {
		if !filepath.IsAbs(dir) {
			return
		}
		for _, name := range names {
			paths = append(paths, realPath(filepath.Join(dir, name)))
		}
	}
	home := os.Getenv("HOME")
	if runtime.GOOS == "darwin" {
		under(filepath.Join(home, "Library"), "Safari", "WebKit/com.apple.Safari", "Containers/com.apple.Safari")
		under(filepath.Join(home, "Library/Application Support"), "Google/Chrome", "Google/Chrome Beta", "Google/Chrome Canary",
			"Chromium", "Microsoft Edge", "BraveSoftware", "Vivaldi", "com.operasoftware.Opera", "Arc", "Firefox")
		return paths
	}
	inConfig := strings.Fields("google-chrome google-chrome-beta google-chrome-unstable chromium microsoft-edge BraveSoftware vivaldi opera mozilla")
	under(filepath.Join(home, ".config"), inConfig...)
	under(os.Getenv("XDG_CONFIG_HOME"), inConfig...)
	under(home, ".mozilla", "snap/firefox", "snap/chromium", "snap/brave")
	under(filepath.Join(home, ".var/app"), "org.mozilla.firefox", "org.chromium.Chromium", "com.google.Chrome", "com.microsoft.Edge", "com.brave.Browser")
	return paths
}
