package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
)

// systemLibraries hold what a package manager of the system installs.
var systemLibraries = []string{"/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/local/bin", "/usr/local/go", "/usr/local/include",
	"/usr/local/lib", "/usr/local/Cellar", "/usr/share", "/bin", "/lib", "/opt/homebrew/Cellar", "/nix/store", "/Library/Frameworks"}

// IsLibrary reports whether a path, which has no links in it, is part of a
// toolchain or of the source of downloaded dependencies.
func (s *Sandbox) IsLibrary(scope Scope, path string) bool {
	env := s.environmentOf(Command{Scope: scope})
	home, join := env["HOME"], filepath.Join
	gopath := append(filepath.SplitList(env["GOPATH"]), join(home, "go"))[0]
	cargo := cmp.Or(env["CARGO_HOME"], join(home, ".cargo"))
	own := []string{
		env["GOROOT"], join(home, "sdk"), cmp.Or(env["GOMODCACHE"], join(gopath, "pkg/mod")),
		join(cargo, "registry/src"), join(cargo, "git/checkouts"), join(cmp.Or(env["RUSTUP_HOME"], join(home, ".rustup")), "toolchains"),
		join(cmp.Or(env["PYENV_ROOT"], join(home, ".pyenv")), "versions"), join(home, ".local/share/uv/python"),
		join(cmp.Or(env["NVM_DIR"], join(home, ".nvm")), "versions"), join(home, ".asdf/installs"), join(home, ".local/share/mise/installs"),
		join(home, ".m2/repository"),
	}
	return slices.ContainsFunc(slices.Concat(systemLibraries, own), func(dir string) bool {
		return filepath.IsAbs(dir) && Within(realPath(dir), path)
	})
}
