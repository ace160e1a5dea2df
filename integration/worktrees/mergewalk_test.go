package worktrees_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"reeve/integration/harness"
	"reeve/schema/api"
)

var walks = flag.Uint64("walks", 2, "how many seeded sequences of edits and merges to try")

// Each worktree writes only the file of its task's name, so no order of steps may end in a conflict.
func TestMergesInAnyOrderLandWhatTheWorktreesHold(t *testing.T) {
	t.Parallel()
	for seed := range *walks {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			h := harness.Start(t, harness.Files{"one": "base\n", "two": "base\n"})
			run := h.Run(twoWorktrees(h, "echo first > one", "echo first > two")).Want(api.Completed)
			want := map[string]string{"one": "first\n", "two": "first\n"}
			do := func(dir, script string) {
				t.Log(dir, script)
				byHand(t, h, dir, script)
			}
			for step := range 20 {
				task := run.Tasks[random.IntN(2)]
				switch random.IntN(12) {
				case 0, 1:
					want[task.ID] = fmt.Sprintln(step)
					do(task.Directory, fmt.Sprint("echo ", step, " > ", task.ID))
				case 2:
					want[task.ID] = []string{"base", "first"}[random.IntN(2)] + "\n"
					do(task.Directory, fmt.Sprintf("printf '%s' > %s", want[task.ID], task.ID))
				case 3:
					do(task.Directory, "git commit -qam Theirs --allow-empty")
				case 4:
					do(h.Project, fmt.Sprint("echo ", step, " > mine; git add mine; git commit -qm Mine"))
				case 5:
					t.Log("merge, and say no")
					if merge := makeMerge(h, run.ID); !merge.State.Succeeded() {
						wantMerge(t, merge, api.MergeReady)
					}
				case 6:
					do(task.Directory, "git commit -qam Theirs --allow-empty; git merge -q --no-edit -X ours main")
					want[task.ID] = h.ReadFile(filepath.Join(task.Directory, task.ID))
				case 7:
					do(task.Directory, "git commit -qam Theirs --allow-empty; git rebase -q -X theirs main")
					want[task.ID] = h.ReadFile(filepath.Join(task.Directory, task.ID))
				case 8:
					t.Log("merge --branch")
					h.CLI("merge", run.ID, "--branch").Want(0)
				default:
					t.Log("merge")
					h.CLI("merge", run.ID, "--yes").Want(0)
					harness.Equal(t, map[string]string{"one": h.ReadFile("one"), "two": h.ReadFile("two")}, want)
					harness.Equal(t, h.Git("status", "--short"), "")
				}
			}
		})
	}
}
