package policy

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"reeve/host/sandbox"
)

const (
	hasExpansion = "has a variable or a substitution"
	// namesLibrary is opaque and not harmless, so that no wildcard lets such a part write there.
	namesLibrary = "names a toolchain or a dependency outside the workspace"
	tooLarge     = "names too many paths to check"

	// maxBraces bounds the groups in one word, and maxGlob the bytes of one name's pattern.
	maxBraces = 16
	maxGlob   = 255
	// globCost is the price of compiling a pattern, in lookups.
	globCost = 20
)

// field is one word of a command.
type field struct {
	// text is the word without its quotes.
	text string
	// values are what braces, ~ and globs make of it. There is at least one.
	values []string
	// pattern is set if it has braces or a glob.
	pattern      bool
	opaque, flag string
}

func (sp *splitter) fields(words []*syntax.Word, dirs folders) []field {
	fields := make([]field, len(words))
	for i, word := range words {
		fields[i] = sp.field(word, dirs)
	}
	return fields
}

func (sp *splitter) field(word *syntax.Word, dirs folders) field {
	text, _, literal := sp.unquote(word)
	f := field{text: text}
	if literal {
		sp.expand(&f, word, dirs)
	} else {
		f.opaque = hasExpansion
	}
	if len(f.values) == 0 {
		f.values = []string{text}
	}
	for _, value := range f.values {
		if f.flag == "" {
			sp.inspect(&f, value, dirs)
		}
	}
	return f
}

// unquote returns a word's value, and the same as a glob in which all that was
// quoted is escaped. If the word is not literal, its expansions stay as written.
func (sp *splitter) unquote(word *syntax.Word) (value, glob string, literal bool) {
	var values, globs strings.Builder
	quoted := func(text string) {
		values.WriteString(text)
		globs.WriteString(pattern.QuoteMeta(text, 0))
	}
	literal = true
	var walk func(parts []syntax.WordPart, escapable string)
	walk = func(parts []syntax.WordPart, escapable string) {
		for _, wordPart := range parts {
			switch wordPart := wordPart.(type) {
			case *syntax.Lit:
				if text := unescape(wordPart.Value, escapable); escapable != "" {
					quoted(text)
				} else {
					values.WriteString(text)
					globs.WriteString(wordPart.Value)
				}
			case *syntax.SglQuoted:
				text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{wordPart}})
				literal = literal && err == nil
				quoted(text)
			case *syntax.DblQuoted:
				walk(wordPart.Parts, "$`\"\\")
			default:
				literal = false
				quoted(sp.text(wordPart))
			}
		}
	}
	walk(word.Parts, "")
	return values.String(), globs.String(), literal
}

// unescape drops each backslash before one of the escapable bytes; "" stands for all.
func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		out = append(out, text[i])
	}
	return string(out)
}

// expand applies braces, ~ and globs to a literal word.
func (sp *splitter) expand(f *field, word *syntax.Word, dirs folders) {
	braces := 0
	for _, wordPart := range word.Parts {
		if lit, ok := wordPart.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	if braces > maxBraces {
		f.opaque = tooLarge
		return
	}
	split := *word // SplitBraces rewrites its argument, and the tree is walked again
	syntax.SplitBraces(&split)
	for alternative, err := range expand.BracesSeq(nil, &split) {
		if len(f.values) > 0 {
			f.pattern = true
			sp.braceBytes += int(word.End().Offset()-word.Pos().Offset()) + 1
		}
		if err != nil || f.pattern && sp.braceBytes > maxBraceBytes {
			f.opaque = tooLarge
			return
		}
		value, glob, _ := sp.unquote(alternative)
		if startsWithTilde(alternative) {
			if !within("~", value) {
				f.opaque = "names a home folder that cannot be told in advance"
			} else {
				value, glob = sp.Home+value[1:], pattern.QuoteMeta(sp.Home, 0)+glob[1:]
			}
		}
		var matches []string
		if pattern.HasMeta(glob, 0) {
			f.pattern = true
			for _, dir := range dirs {
				found, ok := sp.glob(dir, glob)
				if matches = append(matches, found...); !ok {
					f.opaque = tooLarge
				}
			}
		}
		if len(matches) == 0 {
			matches = []string{value}
		}
		f.values = append(f.values, matches...)
	}
}

func startsWithTilde(word *syntax.Word) bool {
	for _, wordPart := range word.Parts {
		if lit, ok := wordPart.(*syntax.Lit); !ok || lit.Value != "" {
			return ok && lit.Value[0] == '~'
		}
	}
	return false
}

// glob returns the paths that a pattern may stand for, and false if it gave up.
func (sp *splitter) glob(dir, glob string) ([]string, bool) {
	paths := []string{""}
	for rest, more := glob, true; more && len(paths) > 0; {
		var name, slash string
		if name, rest, more = strings.Cut(rest, "/"); more {
			slash = "/"
		}
		if !pattern.HasMeta(name, 0) {
			if !sp.spend(len(paths) * (1 + len(paths[0])/64 + len(name)/64)) {
				return nil, false
			}
			for i := range paths {
				paths[i] += unescape(name, "") + slash
			}
			continue
		}
		if len(name) > maxGlob || !sp.spend(globCost) {
			return nil, false
		}
		expr, err := pattern.Regexp(name, pattern.EntireString)
		if err != nil {
			return nil, false
		}
		matcher, err := regexp.Compile(expr)
		if err != nil {
			return nil, false
		}
		dotted := strings.HasPrefix(unescape(name, ""), ".")
		var next []string
		for _, parent := range paths {
			names, ok := sp.list(Join(dir, parent))
			if !ok {
				return nil, false
			}
			if more {
				names = append(names, "..") // older shells let .* match it
			}
			for _, entry := range names {
				if (dotted || entry[0] != '.') && matcher.MatchString(entry) {
					next = append(next, parent+entry+slash)
				}
			}
		}
		paths = next
	}
	return paths, true
}

// inspect flags the field if the value, or the value of an option in it, is a
// secret file or an existing path that is not the session's.
func (sp *splitter) inspect(f *field, value string, dirs folders) {
	// The name in `--file=NAME`, `HEAD:NAME` or `@NAME`.
	if tail := value[strings.LastIndexAny(value, "=:@")+1:]; sandbox.IsSecret(value) || sandbox.IsSecret(tail) {
		if sp.buildsUnasked() && sp.isMereWord(value, dirs) {
			f.opaque = cmp.Or(f.opaque, "has a word that could name a secret file")
		} else {
			f.flag = "names the secret file " + brief(value)
		}
		return
	}
	candidates := []string{value}
	if _, after, ok := strings.Cut(value, "="); ok {
		candidates = append(candidates, sp.expandHome(after))
	} else if len(value) > len("-d/") && value[0] == '-' && value[1] != '-' {
		candidates = append(candidates, value[2:])
	}
	for _, candidate := range candidates {
		for _, dir := range dirs {
			found, ok := sp.resolve(Join(dir, candidate))
			if !ok {
				f.opaque = cmp.Or(f.opaque, tooLarge)
			} else if found.Exists && sp.mayConsult(found) {
				f.opaque = cmp.Or(f.opaque, namesLibrary)
			} else if flag := sp.flagFor(found); flag != "" {
				f.flag = "names " + flag
				return
			}
		}
	}
}

// isMereWord reports whether a value is no file, and is not written like one: what
// grep is asked to find in `grep -r item.key src`.
func (sp *splitter) isMereWord(value string, dirs folders) bool {
	return !strings.ContainsAny(value, "/=:@$`*?[") && !strings.HasPrefix(value, ".") && !strings.HasPrefix(value, "-") &&
		!slices.ContainsFunc(dirs, func(dir string) bool {
			found, ok := sp.resolve(Join(dir, value))
			return !ok || found.Exists
		})
}

// flagFor describes a path that a command may not name freely, or returns "".
func (s *Session) flagFor(p Path) string {
	switch {
	case !p.Exists || p.Real == "/dev/null":
		return ""
	case sandbox.IsSecret(p.Real):
		return "the secret file " + brief(s.Show(p.Real))
	case !s.owns(p.Real):
		return brief(p.Real) + ", outside the workspace"
	}
	return ""
}

// resolve returns false once the command has had its share of lookups. A path
// that cannot be resolved does not exist, for the command either.
func (sp *splitter) resolve(name string) (Path, bool) {
	if !sp.spend(1 + strings.Count(strings.TrimPrefix(name, sp.Workspace), "/")) {
		return Path{}, false
	}
	found, err := sp.Files.Resolve(name)
	if err != nil {
		return Path{Real: path.Clean(name)}, true
	}
	return found, true
}

func (sp *splitter) list(dir string) ([]string, bool) {
	found, ok := sp.resolve(dir)
	if !found.IsDir || sp.unreachable(found) != "" {
		return nil, ok
	}
	names := sp.Files.List(found.Real, maxLookups-sp.lookups+1)
	return names, sp.spend(len(names))
}

func (sp *splitter) spend(lookups int) bool {
	sp.lookups += lookups
	return sp.lookups <= maxLookups
}
