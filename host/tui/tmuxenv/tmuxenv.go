// Package tmuxenv hides $TMUX while Lip Gloss is initialised, which would
// otherwise run `tmux info` at the start of every command, for a writer that
// reeve never uses.
//
// Go initialises, of the packages that are ready, the first by import path. This
// one is ready with syscall and sorts before time, which Lip Gloss needs. So it
// must import nothing else.
package tmuxenv

import "syscall"

const name = "TMUX"

var hidden string

func init() {
	if hidden, _ = syscall.Getenv(name); hidden != "" {
		_ = syscall.Setenv(name, "") // fails only for a malformed name
	}
}

// Restore puts the variable back.
func Restore() {
	if hidden != "" {
		_ = syscall.Setenv(name, hidden) // it came from the environment, so it is well formed
	}
}
