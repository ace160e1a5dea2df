package api

// CommandWorkflowSteer hands a message to the agent of a running task.
const CommandWorkflowSteer = "workflow.steer"

// EventTaskSteered says who sent a task a message. The text is only in the transcript.
const EventTaskSteered = "workflow.task.steered"

// SteerRequest is the arguments of workflow.steer.
type SteerRequest struct {
	RunID   string `json:"runID"`
	TaskID  string `json:"taskID"`
	Message string `json:"message" maxBytes:"16384" notBlank:"true"`
}
