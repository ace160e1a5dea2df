package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestEraseFollowsNoLink(t *testing.T) {
	top := t.TempDir()
	at := func(name string) string { return filepath.Join(top, name) }
	if err := errors.Join(
		os.MkdirAll(at("tree/a/b"), 0o700), os.Mkdir(at("kept"), 0o700), os.WriteFile(at("kept/file"), nil, 0o600), os.WriteFile(at("tree/a/b/file"), nil, 0o600),
		os.Symlink("../../kept", at("tree/a/link")), os.Symlink("kept", at("link")), os.Chmod(at("tree/a/b"), 0o500),
	); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"tree", "link", "absent"} {
		if err := erase(at(name)); err != nil || !missing(at(name)) || missing(at("kept/file")) {
			t.Errorf("erasing %s left it or took more: %v", name, err)
		}
	}
}
