package harness

import (
	"slices"
	"strings"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

// Process is a running program.
type Process struct {
	PID int
	// Command is its arguments joined by spaces, such as "…/reeve plugin serve engine native".
	Command string
}

// Signal sends the process a signal, unless it has ended.
func (p Process) Signal(signal syscall.Signal) { _ = syscall.Kill(p.PID, signal) }

// Processes lists what runs on behalf of this installation, apart from Daemon itself: its
// descendants, those of earlier daemons, and whatever has inherited its HOME.
func (h *Reeve) Processes() []Process {
	h.t.Helper()
	pids, err := process.Pids()
	Must(h.t, err)
	h.mu.Lock()
	defer h.mu.Unlock()

	var found []Process
	daemon, children := 0, map[int][]Process{}
	if h.Daemon != nil {
		daemon = h.Daemon.Cmd.Process.Pid
	}
	for _, pid := range pids {
		// Errors mean that the process has ended or is another user's. A zombie has no command.
		info := &process.Process{Pid: pid}
		command, _ := info.Cmdline()
		if command == "" || int(pid) == daemon {
			continue
		}
		p := Process{PID: int(pid), Command: command}
		env, _ := info.Environ()
		parent, _ := info.Ppid()
		if slices.Contains(env, "HOME="+h.UserHome) || slices.Contains(h.seen, p) || daemon != 0 && int(parent) == daemon {
			found = append(found, p)
		} else {
			children[int(parent)] = append(children[int(parent)], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	h.seen = found
	return slices.Clone(found)
}

// Process waits until one of Processes has part in its command, and returns it.
func (h *Reeve) Process(part string) Process {
	h.t.Helper()
	var match Process
	Eventually(h.t, "a process with "+part, func() bool {
		for _, match = range h.Processes() {
			if strings.Contains(match.Command, part) {
				return true
			}
		}
		return false
	})
	return match
}

// WaitGone waits until none of Processes is left, as should be soon after Kill.
func (h *Reeve) WaitGone() {
	h.t.Helper()
	if !within(Patience, h.gone) {
		h.t.Fatalf("still running: %v", h.Processes())
	}
}

func (h *Reeve) gone() bool { return len(h.Processes()) == 0 }
