package api

import "reeve/schema/strict"

// The names of the memory commands.
const (
	CommandMemoryList           = "memory.list"
	CommandMemoryAdd            = "memory.add"
	CommandMemoryUpdate         = "memory.update"
	CommandMemoryRemove         = "memory.remove"
	CommandMemoryCategories     = "memory.categories"
	CommandMemoryApply          = "memory.apply"
	CommandMemoryPropose        = "memory.propose"
	CommandMemoryProposals      = "memory.proposals"
	CommandMemoryResolve        = "memory.resolve"
	CommandMemorySideChat       = "memory.side-chat"
	CommandMemoryAssistantSend  = "memory.assistant.send"
	CommandMemoryAssistantGet   = "memory.assistant.get"
	CommandMemoryAssistantClear = "memory.assistant.clear"
)

// MemoryScope says which projects see an entry.
type MemoryScope string

// The scopes of memory.
const (
	MemoryProject MemoryScope = "project"
	MemoryGlobal  MemoryScope = "global"
)

// Enum lists the scopes of memory.
func (MemoryScope) Enum() []string { return strict.Values(MemoryProject, MemoryGlobal) }

// MemoryCategoryIDs lists the categories of memory.
var MemoryCategoryIDs = []string{
	"commands", "conventions", "preferences", "architecture", "stack", "release",
	"constraints", "security", "objective", "other", "volatile",
}

// MemoryEntry is a fact that a person saved or approved.
type MemoryEntry struct {
	ID         string      `json:"id"`
	Scope      MemoryScope `json:"scope"`
	Text       string      `json:"text"`
	CategoryID string      `json:"categoryID"`
	GroupID    string      `json:"groupID,omitzero"`
	Pinned     bool        `json:"pinned"`
	Revision   int         `json:"revision"`
	CreatedAt  int64       `json:"createdAt"`
	UpdatedAt  int64       `json:"updatedAt"`
}

// MemoryQuery is the arguments of memory.list.
type MemoryQuery struct {
	Scope      MemoryScope `json:"scope,omitzero"`
	CategoryID string      `json:"categoryID,omitzero"`
	GroupID    string      `json:"groupID,omitzero"`
	Query      string      `json:"query,omitzero" maxLength:"2000" doc:"Words that a text must all hold, in any case."`
	ListQuery
}

// AddMemoryRequest is the arguments of memory.add.
type AddMemoryRequest struct {
	Text       string      `json:"text" doc:"1 to 2,000 characters, once trimmed and redacted."`
	Scope      MemoryScope `json:"scope,omitzero" doc:"project if absent."`
	CategoryID string      `json:"categoryID,omitzero" doc:"other if absent or unknown."`
	GroupID    string      `json:"groupID,omitzero" maxLength:"256"`
	Pinned     bool        `json:"pinned,omitzero"`
}

// UpdateMemoryRequest is the arguments of memory.update. An absent member is left as it is.
type UpdateMemoryRequest struct {
	ID         string      `json:"id"`
	Revision   *int        `json:"revision,omitzero" doc:"Refuse the change unless the entry is at this revision."`
	Text       *string     `json:"text,omitzero"`
	Scope      MemoryScope `json:"scope,omitzero"`
	CategoryID *string     `json:"categoryID,omitzero"`
	GroupID    *string     `json:"groupID,omitzero" maxLength:"256" doc:"Empty takes the entry out of its group."`
	Pinned     *bool       `json:"pinned,omitzero"`
}

// MemoryRef names an entry.
type MemoryRef struct {
	ID string `json:"id"`
}

// MemoryCategories is the result of memory.categories.
type MemoryCategories struct {
	Categories []MemoryCount `json:"categories"`
	Groups     []MemoryCount `json:"groups"`
}

// MemoryCount is the number of entries in a category or a group.
type MemoryCount struct {
	ID    string `json:"id"`
	Count int    `json:"count"`
}

// MemoryActionKind says what an action does.
type MemoryActionKind string

// The kinds of action that reeve can apply.
const (
	CreateMemory  MemoryActionKind = "create-memory"
	ProposeMemory MemoryActionKind = "propose-memory"
	EditMemory    MemoryActionKind = "edit-memory"
	DeleteMemory  MemoryActionKind = "delete-memory"
	MoveMemory    MemoryActionKind = "move-memory"
	GraphUpsert   MemoryActionKind = "graph-upsert"
	ExplainState  MemoryActionKind = "explain-state"
)

// Enum lists the kinds, with those that the side chat only passes on to MendCode's clients.
func (MemoryActionKind) Enum() []string {
	return strict.Values(CreateMemory, ProposeMemory, EditMemory, DeleteMemory, MoveMemory, GraphUpsert, ExplainState,
		"graph-link", "propose-policy", "create-category", "edit-category", "delete-category", "dream-dry-run", "dream-service-start")
}

// MemoryLinkKind is how the two facts of a graph-link action bear on each other.
type MemoryLinkKind string

// Enum lists the kinds of link.
func (MemoryLinkKind) Enum() []string {
	return []string{"related", "conflicts", "supersedes", "supports"}
}

// MemoryAction is a change to memory that has not been made.
type MemoryAction struct {
	Kind        MemoryActionKind `json:"kind"`
	Text        string           `json:"text" doc:"The entry's text, or the reason if the action sets none."`
	Scope       MemoryScope      `json:"scope,omitzero"`
	TargetID    string           `json:"targetID,omitzero"`
	TargetScope MemoryScope      `json:"targetScope,omitzero"`
	CategoryID  string           `json:"categoryID,omitzero"`
	CategoryIDs []string         `json:"categoryIDs,omitzero" doc:"The first stands in for an absent categoryID."`
	FromFactID  string           `json:"fromFactID,omitzero"`
	ToFactID    string           `json:"toFactID,omitzero"`
	LinkKind    MemoryLinkKind   `json:"linkKind,omitzero"`
	Policy      string           `json:"policy,omitzero"`
}

// Category returns the category that the action names, as it was written, or "".
func (a MemoryAction) Category() string {
	if a.CategoryID == "" && len(a.CategoryIDs) > 0 {
		return a.CategoryIDs[0]
	}
	return a.CategoryID
}

// MemoryActionRequest is the arguments of memory.apply and memory.propose.
type MemoryActionRequest struct {
	Action MemoryAction `json:"action"`
}

// MemoryApplied is the result of memory.apply.
type MemoryApplied struct {
	Entry *MemoryEntry `json:"entry,omitzero" doc:"The entry that was added or changed."`
}

// ProposalState says whether a person has decided on a proposal, and how.
type ProposalState string

// The states of a proposal.
const (
	ProposalPending  ProposalState = "pending"
	ProposalApplied  ProposalState = "applied"
	ProposalRejected ProposalState = "rejected"
)

// Enum lists the states of a proposal.
func (ProposalState) Enum() []string {
	return strict.Values(ProposalPending, ProposalApplied, ProposalRejected)
}

// MemoryProposal is an action that is applied only if a person approves it.
type MemoryProposal struct {
	ID        string        `json:"id"`
	Action    MemoryAction  `json:"action"`
	State     ProposalState `json:"state"`
	CreatedAt int64         `json:"createdAt"`
}

// ProposalQuery is the arguments of memory.proposals.
type ProposalQuery struct {
	State ProposalState `json:"state,omitzero"`
	ListQuery
}

// ResolveProposalRequest is the arguments of memory.resolve.
type ResolveProposalRequest struct {
	ID      string  `json:"id"`
	Approve bool    `json:"approve"`
	Text    *string `json:"text,omitzero" doc:"Replaces the action's text."`
}

// MemoryQuestion is a message to the memory model, and the arguments of memory.assistant.send.
type MemoryQuestion struct {
	Message string        `json:"message" notBlank:"true" maxLength:"8000"`
	Context MemoryContext `json:"context,omitzero"`
}

// MemoryContext tells the model what the user is looking at. It gives access to nothing.
type MemoryContext struct {
	SelectedWorkspaceID string `json:"selectedWorkspaceID,omitzero" nullable:"true"`
	SelectedGroupID     string `json:"selectedGroupID,omitzero" nullable:"true"`
	SelectedCategoryID  string `json:"selectedCategoryID,omitzero" nullable:"true"`
	PageContext         string `json:"pageContext,omitzero" nullable:"true"`
}

// MemoryMessage is one entry of a conversation with the memory model.
type MemoryMessage struct {
	ID        string `json:"id"`
	Role      string `json:"role" enum:"user,assistant"`
	Text      string `json:"text"`
	CreatedAt string `json:"createdAt" doc:"Any text is taken; reeve writes RFC 3339."`
}

// SideChatRequest is the body of POST /memory/side-chat.
type SideChatRequest struct {
	MemoryQuestion
	Root    *string         `json:"root,omitzero" doc:"Refuse the call unless this is the selected project's root."`
	History []MemoryMessage `json:"history,omitzero" doc:"Oldest first. The model is sent the last 12."`
}

// SideChatAnswer is what the memory model said, or why none did. Its actions have not been applied.
type SideChatAnswer struct {
	Text    string         `json:"text"`
	Actions []MemoryAction `json:"actions"`
}

// AssistantAnswer is the result of memory.assistant.send.
type AssistantAnswer struct {
	Text       string           `json:"text"`
	Proposals  []MemoryProposal `json:"proposals"`
	Unanswered bool             `json:"unanswered,omitzero" doc:"No model answered: text says why, and nothing was stored."`
}

// AssistantHistory is the result of memory.assistant.get.
type AssistantHistory struct {
	History []MemoryMessage `json:"history" doc:"Oldest first."`
}

// FrameMemoryUpdated says, with empty properties, that the entries, proposals or
// assistant history that a project sees have changed.
const FrameMemoryUpdated = "memory.updated"
