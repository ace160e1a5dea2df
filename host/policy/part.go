package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// part is one simple command, or another piece of shell that has an effect.
type part struct {
	subject
	// opaque says why its text does not tell what it will do, and flag which
	// secret or outside path it names. Both complete a sentence about the part.
	opaque, flag string
	plain        bool
	// unread marks text that could not be taken apart.
	unread bool
	// prefix is the start that a wildcard grant would keep; "" allows only an exact one.
	prefix string
}

func (sp *splitter) add(text string) *part {
	p := &part{subject: subject{text: text}}
	sp.parts = append(sp.parts, p)
	return p
}

func (sp *splitter) addOpaque(text, why string) *part {
	p := sp.add(text)
	p.opaque = why
	return p
}

// addUnread adds text whose structure is unknown, and so may hold any command.
func (sp *splitter) addUnread(text, why string) {
	sp.addOpaque(text, why).unread = true
}

// absorb takes on what is wrong with the part's arguments.
func (p *part) absorb(args []field) {
	for _, arg := range args {
		p.opaque, p.flag = cmp.Or(p.opaque, arg.opaque), cmp.Or(p.flag, arg.flag)
	}
}

// finish derives what the steps of the policy need, once all is known about the part.
func (p *part) finish() {
	p.permission = PermissionBash
	p.guarded = p.opaque != "" || p.flag != ""
	p.plain = p.plain && !p.guarded
	switch {
	case p.opaque != "" || p.protected:
	case p.flag != "" || p.prefix == "":
		p.always = &Grant{Permission: PermissionBash, Pattern: p.text, Exact: true}
	default:
		p.always = &Grant{Permission: PermissionBash, Pattern: p.prefix + " *"}
	}
}

func (sp *splitter) call(call *syntax.CallExpr, redirects []*syntax.Redirect, dirs folders) folders {
	p := sp.add("")
	args := sp.fields(call.Args, dirs)
	after := sp.run(p, args, dirs)
	if len(call.Assigns) > 0 {
		p.opaque = "sets a variable"
		texts := make([]string, len(call.Assigns))
		for i, assign := range call.Assigns {
			texts[i] = sp.text(assign)
		}
		p.text = strings.TrimSuffix(strings.Join(texts, " ")+" "+p.text, " ")
	}
	sp.nested(call, dirs)
	sp.redirect(p, redirects, dirs)
	return after
}

// run fills in the part for a program and its arguments, and adds those of what it runs in turn.
func (sp *splitter) run(p *part, args []field, dirs folders) folders {
	defer sp.leave()
	if !sp.enter() || len(args) == 0 {
		return dirs
	}
	written, argv := make([]string, 0, len(args)), make([]string, 0, len(args))
	for _, arg := range args {
		written, argv = append(written, arg.text), append(argv, arg.values...)
	}
	name := path.Base(argv[0])
	p.text = strings.Join(written, " ")
	p.words = append([]string{name}, argv[1:]...)
	p.aliases = []string{p.text, strings.Join(p.words, " ")}
	p.plain = isPlain(argv)
	p.prefix = strings.Join(written[:grantPrefix(written)], " ")
	p.opaque = args[0].opaque
	if p.opaque == "" && (args[0].pattern || strings.ContainsAny(argv[0], " \t\n")) {
		p.opaque = "does not spell out its program"
	}
	p.absorb(args[1:])

	wrap, wraps := wrappers[name]
	switch {
	case name == "cd" || name == "pushd":
		return sp.changeDir(p, args[1:], dirs)
	case name == "eval":
		if !slices.ContainsFunc(args, func(arg field) bool { return arg.opaque == hasExpansion }) {
			return sp.script(strings.TrimPrefix(strings.Join(argv[1:], " "), "-- "), dirs)
		}
	case slices.Contains(shells, name):
		if i := scriptOf(written); i > 0 && args[i].opaque != hasExpansion {
			sp.script(args[i].text, dirs)
		}
	case name == "command" && len(argv) > 1 && strings.EqualFold(argv[1], "-v"): // only looks the name up
	case wraps:
		start, assigns := wrap.command(written)
		if assigns {
			p.opaque = "sets a variable"
		}
		if name == "env" && slices.ContainsFunc(written[:start], splitsString) {
			p.opaque, p.unread = "has env split its command out of a string", true
		}
		if start < len(args) {
			inner := sp.add("")
			after := dirs.or(sp.run(inner, args[start:], dirs))
			// A program may be anywhere, behind a wrapper as without one: .venv/bin/python is a link out.
			if !slices.ContainsFunc(args[1:start], func(arg field) bool { return arg.flag != "" }) {
				p.flag = inner.flag
			}
			return after
		}
	}
	return dirs
}

func (sp *splitter) changeDir(p *part, args []field, dirs folders) folders {
	target := sp.Home
	if len(args) > 0 {
		target = args[0].values[0]
	}
	if p.opaque != "" || sp.repeats || len(args) > 1 || strings.HasPrefix(target, "-") || len(dirs) >= maxFolders {
		p.opaque = cmp.Or(p.opaque, "moves to a folder that cannot be told in advance")
		return dirs
	}
	var after folders
	for _, dir := range dirs {
		// cd drops each ".." with the name before it, and follows links only if that fails.
		logical := path.Clean(Join(dir, target))
		found, ok := sp.resolve(logical)
		if !ok {
			p.opaque = tooLarge
		}
		if flag := sp.flagFor(found); flag != "" {
			p.flag = "moves to " + flag
		}
		after = after.or(folders{logical})
		if !found.IsDir {
			after = after.or(folders{dir, Join(dir, target)})
		}
	}
	return after
}

// redirect applies redirections to a part. Those that matter become part of its
// text, so that approving `git status` never covers `git status > file`.
func (sp *splitter) redirect(p *part, redirects []*syntax.Redirect, dirs folders) {
	var text strings.Builder
	for _, r := range redirects {
		sp.nested(r, dirs)
		opaque, flag := sp.redirection(p, r, dirs)
		operator := r.Op.String()
		if r.N != nil {
			operator = r.N.Value + operator
			if !isDescriptor(r.N.Value) {
				opaque = "sets a variable"
			}
		}
		if opaque != "" || flag != "" {
			p.opaque, p.flag = cmp.Or(p.opaque, opaque), cmp.Or(p.flag, flag)
			text.WriteString(" " + operator + " " + sp.text(r.Word))
			if r.Hdoc != nil {
				text.WriteString("\n" + sp.text(r.Hdoc))
			}
		}
	}
	p.text += text.String()
}

func (sp *splitter) redirection(p *part, r *syntax.Redirect, dirs folders) (opaque, flag string) {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		if len(p.words) > 0 && isVersatile(p.words[0]) {
			return "takes its script from its input", ""
		}
		if _, _, literal := sp.unquote(cmp.Or(r.Hdoc, r.Word)); !literal {
			return hasExpansion, ""
		}
		return "", ""
	case syntax.DplIn, syntax.DplOut:
		if isDescriptor(r.Word.Lit()) {
			return "", ""
		}
	}
	target := sp.field(r.Word, dirs)
	if strings.HasPrefix(target.text, "/dev/tcp/") || strings.HasPrefix(target.text, "/dev/udp/") {
		target.flag = "opens a network connection"
	}
	if r.Op == syntax.RdrIn || target.text == "/dev/null" {
		return target.opaque, target.flag
	}
	for _, dir := range dirs {
		if found, _ := sp.resolve(Join(dir, target.values[0])); sp.protected(found.Real) {
			p.protected = true
		}
	}
	return "redirects its output into a file", target.flag
}

func isDescriptor(word string) bool {
	return word != "" && strings.Trim(strings.TrimSuffix(word, "-"), "0123456789") == ""
}
