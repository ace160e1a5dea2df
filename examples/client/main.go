// Command client runs a plan through sdk/client: it starts the run in the current
// folder's project, prints its events, asks for each approval and prints the receipt.
//
//	REEVE_URL=http://127.0.0.1:4096 REEVE_TOKEN=reeve_… client plan.json
package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/sdk/client"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: client PLAN")
	}
	if err := runPlan(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func runPlan(ctx context.Context, file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	directory, err := os.Getwd()
	if err != nil {
		return err
	}
	reeve := client.New(client.Options{URL: os.Getenv("REEVE_URL"), Token: os.Getenv("REEVE_TOKEN"), Directory: directory})
	defer reeve.Close()
	run, err := reeve.StartWorkflow(ctx, api.StartCommand{StartRequest: api.StartRequest{Plan: text}})
	if err != nil {
		return err
	}

	// The first frame says that the stream is open, so nothing that happens after
	// the first read of the run is missed.
	answers := bufio.NewScanner(os.Stdin)
	for frame, err := range reeve.Events(ctx, run.ID) {
		last := false
		if err == nil {
			last = printEvent(frame)
			run, err = reeve.GetWorkflow(ctx, run.ID)
		}
		switch {
		case client.Unavailable(err):
			continue // the daemon is restarting, and the stream will reconnect
		case err != nil:
			return err
		case last && (run.State.Ended() || run.State == api.Blocked):
			return report(run)
		}
		if err := askForApprovals(ctx, reeve, run, answers); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// printEvent reports whether the frame may be the run's last. A read of the run can be ahead of the stream.
func printEvent(frame api.Frame) (last bool) {
	var change api.RunFrame
	if json.Unmarshal(frame.Properties, &change) != nil || change.Event == nil {
		return frame.Type == api.FrameConnected || frame.Type == api.FrameResync
	}
	fmt.Printf("%s: %q\n", change.Event.Type, change.Event.Summary)
	return change.Event.Data.Terminal || change.Event.Data.State == api.Blocked
}

func askForApprovals(ctx context.Context, reeve *client.Client, run api.Run, answers *bufio.Scanner) error {
	for _, task := range run.Tasks {
		if task.Kind != plan.KindHuman || task.State != api.NeedsInput {
			continue
		}
		fmt.Printf("%q waits. Type a note to approve, or nothing to reject: ", task.Title)
		if !answers.Scan() {
			return cmp.Or(answers.Err(), fmt.Errorf("no answer came, and run %s still waits", run.ID))
		}
		note, answer := strings.TrimSpace(answers.Text()), reeve.ApproveWorkflowTask
		if note == "" {
			answer = reeve.RejectWorkflowTask
		}
		request := api.TaskRequest{RunID: run.ID}
		request.TaskID, request.Reason = task.ID, note
		// An InvalidTransition means that someone else answered first.
		if _, err := answer(ctx, request); err != nil && !client.Is(err, api.InvalidTransition) {
			return err
		}
	}
	return nil
}

func report(run api.Run) error {
	if run.Receipt != nil {
		fmt.Println("outcome:", run.Receipt.Outcome)
		for _, criterion := range run.Receipt.Criteria {
			fmt.Printf("  %s: %q\n", criterion.Status, criterion.Text)
		}
	}
	if run.State != api.Completed {
		return fmt.Errorf("the run is %s: %q", run.State, run.Reason)
	}
	return nil
}
