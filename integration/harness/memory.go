package harness

import (
	"fmt"
	"runtime"
	"strings"
)

// CheckPeakMemory fails if the daemon ever held more than a cap. It asks /proc, since the
// peak in a child's resource usage counts the memory of the process that started it.
func (h *Reeve) CheckPeakMemory(capMiB int) {
	h.t.Helper()
	if runtime.GOOS != "linux" || Racing() {
		h.t.Log("memory is checked only on Linux, and without the race detector")
		return
	}
	_, status, _ := strings.Cut(h.ReadFile(fmt.Sprintf("/proc/%d/status", h.Daemon.Cmd.Process.Pid)), "VmHWM:")
	var peakKiB int
	_, err := fmt.Sscan(status, &peakKiB)
	Must(h.t, err)
	if h.t.Logf("the daemon's memory peaked at %d MiB", peakKiB>>10); peakKiB>>10 > capMiB {
		h.t.Errorf("that is over the cap of %d MiB", capMiB)
	}
}
