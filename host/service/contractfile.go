package service

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"reeve/schema/api"
	"reeve/schema/plan"
	"reeve/schema/planfile"
	"reeve/schema/strict"
)

// lendContracts lets the reading of one plan find the contract that it names.
func (s *Service) lendContracts(p api.Project, opts *plan.Options) {
	var file *planfile.File
	opts.Contract = func(name string) (_ []byte, err error) {
		if file, err = s.readContract(p, name); err != nil {
			return nil, err
		}
		return file.JSON, nil
	}
	opts.PlaceInContract = func(pointer string) string { return file.Locate([]strict.Issue{{Pointer: pointer}})[0].Place() }
}

// readContract returns the project's contract with that name, else of the user's.
func (s *Service) readContract(p api.Project, name string) (*planfile.File, error) {
	// A link in a repository must not lead the daemon to a file outside it.
	contract, err := s.contractAt(filepath.Join(".reeve", "contracts", name), func(path string) (*os.File, error) {
		return os.OpenInRoot(p.Directory, path)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return s.contractAt(filepath.Join(s.Home.ConfigDir(), "contracts", name), os.Open)
	}
	return contract, err
}

// contractAt reads the one file that is stem with the extension of a contract.
func (s *Service) contractAt(stem string, open func(string) (*os.File, error)) (*planfile.File, error) {
	var path string
	var data []byte
	limit := s.config.Limits.BodyBytes
	for _, extension := range planfile.Extensions {
		file, err := open(stem + extension)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		data, err = io.ReadAll(io.LimitReader(file, int64(limit)+1))
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		if path != "" {
			return nil, fmt.Errorf("there is both %s and %s; remove one", path, stem+extension)
		}
		path = stem + extension
	}
	if path == "" {
		return nil, fs.ErrNotExist
	}
	if len(data) <= limit {
		// Aliases may make it larger.
		if file, err := planfile.Parse(planfile.Contract, path, bytes.NewReader(data)); err != nil || len(file.JSON) <= limit {
			return file, err
		}
	}
	return nil, fmt.Errorf("%s is larger than limits.body_bytes (%d)", path, limit)
}
