package api

// The commands of the library of named workflows.
const (
	CommandWorkflowLibrary    = "workflow.library"
	CommandWorkflowLibraryGet = "workflow.library.get"
)

// Where a named workflow comes from, in the order in which they are searched.
const (
	SourceProject = "project"
	SourceUser    = "user"
	SourceBuiltIn = "built-in"
)

// LibraryEntry is a workflow that can be run by name.
type LibraryEntry struct {
	Name        string                  `json:"name"`
	Source      string                  `json:"source" enum:"project,user,built-in"`
	Path        string                  `json:"path,omitzero" doc:"Its file, unless it is built in."`
	Description string                  `json:"description"`
	Params      map[string]LibraryParam `json:"params"`
	Problem     string                  `json:"problem,omitzero" doc:"Why it cannot be run as things are."`
}

// LibraryParam is a parameter that a named workflow declares.
type LibraryParam struct {
	Description string  `json:"description"`
	Default     *string `json:"default,omitzero" doc:"Absent: a value must be given."`
}

// LibraryRequest is the arguments of workflow.library.get.
type LibraryRequest struct {
	Name string `json:"name" maxLength:"256"`
}

// LibraryText is a named workflow as the text of a plan file.
type LibraryText struct {
	LibraryEntry
	Text string `json:"text"`
}
