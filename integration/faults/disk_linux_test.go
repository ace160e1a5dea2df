package faults_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"reeve/integration/harness"
)

// A limit on the size of the daemon's files stands in for a full disk, which only root could make.
func TestARunOutlastsADiskThatTakesNoWrites(t *testing.T) {
	t.Parallel()
	outlastsAFault(t, "disk", func(h *harness.Reeve) func() {
		var usual unix.Rlimit
		pid := h.Daemon.Cmd.Process.Pid
		harness.Must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &usual))
		harness.Must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 4096, Max: usual.Max}, nil))
		return func() { harness.Must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &usual, nil)) }
	})
}
