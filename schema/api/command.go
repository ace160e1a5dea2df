package api

// The names of commands: the `type` member of a body sent to POST /command.
const (
	CommandServerInfo        = "server.info"
	CommandServerStop        = "server.stop"
	CommandTokenCreate       = "token.create"
	CommandTokenList         = "token.list"
	CommandTokenRevoke       = "token.revoke"
	CommandProjectAdd        = "project.add"
	CommandProjectList       = "project.list"
	CommandProjectRemove     = "project.remove"
	CommandProjectPreview    = "project.preview"
	CommandWorkflowPreview   = "workflow.preview"
	CommandWorkflowCheck     = "workflow.check"
	CommandWorkflowSave      = "workflow.save"
	CommandWorkflowStart     = "workflow.start"
	CommandWorkflowList      = "workflow.list"
	CommandWorkflowFind      = "workflow.find"
	CommandWorkflowGet       = "workflow.get"
	CommandWorkflowOutput    = "workflow.output"
	CommandWorkflowEvents    = "workflow.events"
	CommandWorkflowArtifacts = "workflow.artifacts"
	CommandWorkflowReceipt   = "workflow.receipt"
	CommandWorkflowStop      = "workflow.stop"
	CommandWorkspaceChanges  = "workspace.changes"
)

// The headers that choose a project and that describe a page.
const (
	HeaderDirectory  = "X-Opencode-Directory"
	HeaderWorkspace  = "X-Mendcode-Workspace"
	HeaderNextBefore = "X-Next-Before"
	HeaderTruncated  = "X-Truncated"
)

// The types of the frames that an event stream sends about itself.
const (
	FrameConnected = "server.connected"
	FrameHeartbeat = "server.heartbeat"
	FrameResync    = "server.resync"
)

// MaxImportBytes bounds the body of workflow.import over the Unix socket, in place of limits.body_bytes.
const MaxImportBytes = 64 << 20

// Health is the answer of GET /health.
type Health struct {
	Healthy bool   `json:"healthy"`
	Version string `json:"version"`
}

// CreateTokenRequest is the arguments of token.create.
type CreateTokenRequest struct {
	Name     string `json:"name" doc:"1 to 64 letters, digits, hyphens and underscores."`
	ReadOnly bool   `json:"readOnly,omitzero"`
}

// Scope returns the scope that the request asks for.
func (r CreateTokenRequest) Scope() Scope {
	if r.ReadOnly {
		return ScopeReadOnly
	}
	return ScopeFull
}

// CreatedToken is the result of token.create.
type CreatedToken struct {
	Token string `json:"token" doc:"Shown this once; only its hash is stored."`
}

// RevokeTokenRequest is the arguments of token.revoke.
type RevokeTokenRequest struct {
	Name string `json:"name"`
}

// AddProjectRequest is the arguments of project.add.
type AddProjectRequest struct {
	Directory string `json:"directory" doc:"The absolute path of a folder."`
}

// RemoveProjectRequest is the arguments of project.remove.
type RemoveProjectRequest struct {
	ID string `json:"id"`
}

// ProjectPreviewRequest is the arguments of project.preview.
type ProjectPreviewRequest struct {
	Directory string `json:"directory" doc:"The absolute path of a folder, registered or not."`
	PreviewRequest
}

// FindRequest is the arguments of workflow.find.
type FindRequest struct {
	Prefix string `json:"prefix" maxLength:"256" doc:"How the ids begin, wf_run_ included."`
}

// FoundRuns is the result of workflow.find.
type FoundRuns struct {
	IDs       []string `json:"ids" doc:"The latest started first, and 500 at most."`
	Truncated bool     `json:"truncated" doc:"Whether more runs have the prefix."`
}

// OutputRequest is the arguments of workflow.output.
type OutputRequest struct {
	RunID  string `json:"runID"`
	TaskID string `json:"taskID"`
}

// ChangesRequest is the arguments of workspace.changes.
type ChangesRequest struct {
	RunID string `json:"runID,omitzero" doc:"Look at this run's folder, not the project's."`
}
