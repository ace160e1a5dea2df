package plan

import (
	"fmt"
	"slices"
	"strings"
)

// graph holds each task's needs, by task index.
type graph [][]int

// A use is a selector whose producer must be upstream of its consumer.
type use struct {
	producer, consumer int
	// input is the selector's position in inputs, or mapSource.
	input int
}

const mapSource = -1

func (u use) pointer() string {
	if u.input == mapSource {
		return taskAt(u.consumer).pointer("/map/source/taskId")
	}
	return taskAt(u.consumer).item("/inputs", u.input) + "/taskId"
}

func (v *validator) checkGraph() {
	needs, seen := make(graph, len(v.Tasks)), newRoll(len(v.Tasks))
	var uses []use
	for i := range v.Tasks {
		task := &v.Tasks[i]
		who := func() string { return "task " + name(task.ID) + " needs" }
		needs[i] = make([]int, 0, len(task.Needs))
		v.eachTask(task.Needs, taskAt(i), "/needs", seen, who, func(position, need int) {
			needs[i] = append(needs[i], need)
			if v.inEarlierPhase(i, need) {
				v.add(CodeInvalidPhaseDependency, taskAt(i).item("/needs", position),
					"%s %s, which is in the later phase %s", who(), name(v.Tasks[need].ID), name(v.Phases[v.phaseOf[need]].ID))
			}
		})
		if task.Map != nil {
			uses = v.checkSelector(uses, task.Map.Source, use{consumer: i, input: mapSource})
		}
		if task.Kind != KindHuman || !v.form.NoHumanInputs {
			for position, input := range task.Inputs {
				uses = v.checkSelector(uses, input, use{consumer: i, input: position})
			}
		}
	}
	order := needs.sorted(v.reportCycle)
	if order == nil {
		return // with a cycle, "upstream" means nothing
	}
	for _, u := range needs.notUpstream(order, uses) {
		v.add(CodeMissingArtifactDependency, u.pointer(), "task %s reads the output of %s, which is not among its direct or indirect needs",
			name(v.Tasks[u.consumer].ID), name(v.Tasks[u.producer].ID))
	}
}

// checkSelector judges what a selector reads, and appends u if its producer must be upstream.
func (v *validator) checkSelector(uses []use, selector Selector, u use) []use {
	consumer := v.Tasks[u.consumer].ID
	var known bool
	if u.producer, known = v.task(selector.TaskID); !known {
		v.missingTask(u.pointer(), "task "+name(consumer)+" reads the output of", selector.TaskID)
		return uses
	}
	producer := &v.Tasks[u.producer]
	givesJSON := producer.Kind == KindMap || producer.Output != nil && producer.Output.IsJSON()
	switch {
	case u.input == mapSource && !givesJSON:
		v.add(CodeUnsupportedOutput, u.pointer(), "the map %s takes its items from %s, whose output is not JSON", name(consumer), name(producer.ID))
	case selector.IsRequired() && producer.Output != nil && producer.Output.Kind == OutputNone:
		v.add(CodeUnsupportedOutput, u.pointer(), "task %s requires the output of %s, which is of kind none", name(consumer), name(producer.ID))
	}
	if !selector.IsRequired() && v.inEarlierPhase(u.producer, u.consumer) {
		return uses
	}
	return append(uses, u)
}

// reportCycle is given tasks of which each needs the next, and the last the first.
func (v *validator) reportCycle(cycle []int) {
	const spelled = 50
	if v.found.full() {
		return
	}
	first, last := &v.Tasks[cycle[0]], cycle[len(cycle)-1]
	var names []string
	for _, task := range cycle[:min(len(cycle), spelled)] {
		names = append(names, name(v.Tasks[task].ID))
	}
	if len(cycle) > spelled {
		names = append(names, fmt.Sprintf("(%d more)", len(cycle)-spelled))
	}
	v.add(CodeDependencyCycle, taskAt(last).item("/needs", slices.Index(v.Tasks[last].Needs, first.ID)),
		"the needs form a cycle: %s -> %s", strings.Join(names, " -> "), name(first.ID))
}

// sorted returns the tasks, each after all that it needs. If there is no such
// order it returns nil, and has called cycle once for each need that closes one.
func (g graph) sorted(cycle func(tasks []int)) []int {
	const unseen, done = 0, -1
	var (
		order   = make([]int, 0, len(g))
		path    []int
		state   = make([]int, len(g)) // unseen, done, or the task's position on the path, from 1
		acyclic = true
		visit   func(task int)
	)
	visit = func(task int) {
		switch state[task] {
		case done:
		case unseen:
			path = append(path, task)
			state[task] = len(path)
			for _, need := range g[task] {
				visit(need)
			}
			path, state[task] = path[:len(path)-1], done
			order = append(order, task)
		default:
			acyclic = false
			cycle(path[state[task]-1:])
		}
	}
	for task := range g {
		visit(task)
	}
	if !acyclic {
		return nil
	}
	return order
}

// notUpstream returns the uses whose producer is no direct or indirect need of
// the consumer. One sweep of the graph answers for 64 producers, a bit each, so
// the largest plan takes 157 sweeps however many selectors it has.
func (g graph) notUpstream(order []int, uses []use) []use {
	const width = 64
	batches := make([][]use, (len(g)+width-1)/width)
	for _, u := range uses {
		batches[u.producer/width] = append(batches[u.producer/width], u)
	}
	var failed []use
	own, upstream := make([]uint64, len(g)), make([]uint64, len(g))
	for _, batch := range batches {
		if batch == nil {
			continue
		}
		clear(own)
		for _, u := range batch {
			own[u.producer] = 1 << (u.producer % width)
		}
		for _, task := range order {
			var bits uint64
			for _, need := range g[task] {
				bits |= own[need] | upstream[need]
			}
			upstream[task] = bits
		}
		for _, u := range batch {
			if upstream[u.consumer]&own[u.producer] == 0 {
				failed = append(failed, u)
			}
		}
	}
	return failed
}
