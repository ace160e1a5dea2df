package service

import (
	"context"

	"reeve/host/library"
	"reeve/schema/api"
)

// Library lists the workflows that can be run by name in the project.
func (s *Service) Library(_ context.Context, c Call, _ struct{}) ([]api.LibraryEntry, error) {
	return library.Open(s.Home, c.Project.Directory).List(), nil
}

// LibraryText returns one of them as the text of a plan file.
func (s *Service) LibraryText(_ context.Context, c Call, request api.LibraryRequest) (api.LibraryText, error) {
	return library.Open(s.Home, c.Project.Directory).Get(request.Name)
}
