package command

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// OnlyData reports an error if a word that open picks out, one whose text is not
// known yet, stands where it would be run: as the program, or as the script or
// an option of a well-known shell or interpreter.
func OnlyData(words []string, open func(word string) bool) error {
	program, err := findProgram(words, open)
	// An interpreter may also stand behind a program not known here, as in docker run.
	for i := program; err == nil && i < len(words); i++ {
		name := programName(words[i])
		language, known := languageOf(name)
		if !known {
			continue
		}
		own, inline, read := language.ownArguments(words[i+1:])
		if (i == program || inline) && slices.ContainsFunc(own, open) {
			err = fmt.Errorf("%s would read it as code or as an option; %s", name, language.advice)
		}
		i += read
	}
	return err
}

// programName drops a program's folder and version: /usr/bin/python3.12 is python.
func programName(word string) string {
	return strings.ToLower(strings.TrimRight(path.Base(word), "0123456789."))
}

const shellArgument = `pass it as an argument and use "$1", as in sh -c 'echo "$1"' sh {{params.NAME}}`

// A wrapper runs the command that follows its own options and operands.
type wrapper struct {
	valued   options // take the next word
	script   options // take a command line
	operands int
}

func wrapperOf(name string) (w wrapper, known bool) {
	switch name {
	case "env":
		return wrapper{valued: "-u -C -P -a --unset --chdir --argv0", script: "-S --split-string"}, true
	case "timeout", "gtimeout":
		return wrapper{valued: "-s -k --signal --kill-after", operands: 1}, true
	case "sudo", "doas":
		return wrapper{valued: "-u -g -C -D -p --user --group --chdir", script: "-s -i --shell --login"}, true
	case "xargs":
		return wrapper{valued: "-a -d -E -I -L -n -P -s"}, true
	case "flock":
		return wrapper{valued: "-w -E --timeout", script: "-c --command", operands: 1}, true
	case "nice", "ionice":
		return wrapper{valued: "-n -c --adjustment"}, true
	case "stdbuf", "time":
		return wrapper{valued: "-i -o -e -f"}, true
	case "chroot", "chrt", "taskset":
		return wrapper{operands: 1}, true
	case "npx", "bunx", "uvx":
		return wrapper{valued: "-p --package --from --with", script: "-c --call"}, true
	case "nohup", "setsid", "command", "exec", "busybox", "caffeinate", "xvfb-run":
		return wrapper{}, true
	}
	return wrapper{}, false
}

// findProgram returns the index of the program that runs behind any wrappers.
func findProgram(words []string, open func(string) bool) (int, error) {
	var w wrapper
	name := ""
	for i := 0; i < len(words); i++ {
		word := words[i]
		variable, _, assigns := strings.Cut(word, "=")
		switch {
		case w.script.beginsWith(word):
			return i, noneOpen(words[i:], open, name)
		case w.valued.has(word):
			i++
		case name != "" && strings.HasPrefix(word, "-"), (name == "env" || name == "sudo") && assigns:
			if open(variable) {
				return i, fmt.Errorf("it would choose an option or a variable of %s", name)
			}
		case w.operands > 0:
			w.operands--
		case open(word):
			return i, errors.New("it would choose the program; name the program in the plan, and pass the value as an argument")
		default:
			var wraps bool
			name = programName(word)
			if w, wraps = wrapperOf(name); wraps {
				continue
			}
			if slices.Contains([]string{"ssh", "su", "watch", "eval", "parallel", "script", "pwsh", "powershell"}, name) {
				return i, noneOpen(words[i:], open, name)
			}
			return i, nil
		}
	}
	return len(words), nil
}

// noneOpen judges the words of a program that makes a command line of them.
func noneOpen(words []string, open func(string) bool, name string) error {
	if slices.ContainsFunc(words, open) {
		return fmt.Errorf("%s would read it as a command line; %s", name, shellArgument)
	}
	return nil
}

// options is a list of options, with spaces between them.
type options string

// has reports whether word is one of the options, or a cluster such as -lc that ends in one.
func (o options) has(word string) bool {
	if isCluster(word) {
		word = "-" + word[len(word)-1:]
	}
	return slices.Contains(strings.Fields(string(o)), word)
}

// beginsWith is has for a word that may also have the option's value attached.
func (o options) beginsWith(word string) bool {
	return o.has(word) || slices.ContainsFunc(strings.Fields(string(o)), func(option string) bool { return strings.HasPrefix(word, option) })
}

func isCluster(word string) bool {
	return len(word) > 1 && (word[0] == '-' || word[0] == '+') && word[1] != '-'
}

// A language says how an interpreter reads its arguments.
type language struct {
	script options // take the script as the next word
	valued options // take another word that the interpreter acts on
	data   options // take a word that is only data
	final  options // end the interpreter's own arguments, after their word
	// textual is set if the first operand may be the script itself, and not a file.
	textual bool
	// shell is set if -c anywhere among the options says that it is.
	shell  bool
	advice string
}

func languageOf(name string) (l language, known bool) {
	const afterDashes = "pass it after the script and --, where the script reads it as an argument"
	switch name {
	case "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "yash", "csh", "tcsh", "fish":
		return language{valued: "-o -O --rcfile --init-file", textual: true, shell: true, advice: shellArgument}, true
	case "python", "pypy":
		return language{script: "-c", valued: "-m -W -X", final: "-c -m", advice: "pass it after the script, and use sys.argv[1]"}, true
	case "node", "nodejs", "bun", "tsx", "ts-node":
		return language{
			script: "-e -p --eval --print", valued: "-r -C --require --import --loader --input-type --conditions --env-file",
			advice: "pass it after the script and --, and use process.argv",
		}, true
	case "deno":
		return language{script: "eval", advice: afterDashes}, true
	case "perl", "ruby", "lua", "luajit", "rscript", "osascript":
		return language{script: "-e -E", valued: "-I -r -C", advice: afterDashes}, true
	case "php":
		return language{script: "-r -B -R -E", valued: "-d -c", advice: afterDashes}, true
	case "awk", "gawk", "mawk":
		return language{script: "-e -f", data: "-v -F", textual: true, advice: "pass it with -v name={{params.NAME}}"}, true
	case "sed", "gsed":
		return language{script: "-e -f --expression", textual: true, advice: "use a program that takes the value as an argument"}, true
	}
	return language{}, false
}

// ownArguments returns the leading arguments that the interpreter acts on and does
// not hand to its script, whether an option gives the script, and how many it read.
func (l language) ownArguments(args []string) (own []string, inline bool, read int) {
	for ; read < len(args); read++ {
		word := args[read]
		next := args[read+1 : min(read+2, len(args))]
		switch {
		case word == "--" && (l.shell || l.textual && !inline):
			return append(own, next...), inline, read
		case word == "--":
			return own, inline, read
		case !strings.HasPrefix(word, "-") && !isCluster(word) && !l.script.has(word):
			return append(own, word), inline, read
		}
		own = append(own, word)
		inline = inline || l.script.beginsWith(word) || l.shell && strings.Contains(word, "c")
		switch {
		case l.final.has(word):
			return append(own, next...), inline, read
		case l.data.has(word):
			read++
		case len(next) > 0 && l.script.has(next[0]): // as in node -p -e
		case l.script.has(word) || l.valued.has(word):
			own = append(own, next...)
			read++
		}
	}
	return own, inline, read
}
