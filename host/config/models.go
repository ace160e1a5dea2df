package config

import "strings"

// MaxModels bounds a list of models, as in a plan.
const MaxModels = 8

// ModelList is a model and its fallbacks. The file may give one name in place of a list.
type ModelList []string

// modelList checks a list. With roles, a name that has no slash is one.
func (s *source) modelList(key string, list ModelList, roles bool, c *Config) {
	if list != nil && (len(list) == 0 || len(list) > MaxModels) {
		s.fail(key, "expected 1 to %d models, found %d", MaxModels, len(list))
	}
	for i, name := range list {
		at := key
		if s.valued[item(key, i)] {
			at = item(key, i)
		}
		if roles && !strings.Contains(name, "/") {
			defined(s, at, "role under models", name, c.Models)
		} else {
			s.model(at, name, c)
		}
	}
}
