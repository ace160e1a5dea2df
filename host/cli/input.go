package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reeve/schema/planfile"
	"reeve/schema/strict"
	"reeve/schema/textfile"
)

// maxTextBytes is far more than a model can be sent.
const maxTextBytes = 16 << 20

// stdinPath stands for standard input.
const stdinPath = "-"

// readPlanFile reads a plan or an export from a file, or from standard input.
func readPlanFile(kind planfile.Kind, path string) (*planfile.File, error) {
	if path == stdinPath {
		return planfile.Parse(kind, "<stdin>", os.Stdin)
	}
	source, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the %s: %w", kind, err)
	}
	defer source.Close()
	return planfile.Parse(kind, path, source)
}

// readText reads a prompt or an edited plan from a file, or from standard input.
func readText(path string) (text string, err error) {
	source := os.Stdin
	if path != stdinPath {
		if source, err = os.Open(path); err != nil {
			return "", err
		}
		defer source.Close()
	}
	data, err := io.ReadAll(io.LimitReader(source, maxTextBytes+1))
	if len(data) > maxTextBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", source.Name(), maxTextBytes>>20)
	}
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return "", fmt.Errorf("read %s: %w", source.Name(), err)
	}
	return string(data), checkUTF8(source.Name(), string(data))
}

// checkArguments refuses arguments and flags that JSON could not carry. The name of a
// file that the command itself opens may hold any bytes.
func checkArguments(cmd *cobra.Command, args []string) (err error) {
	for i, arg := range args {
		if name := argumentName(cmd, i); name != "FILE" && name != "PLAN" {
			err = cmp.Or(err, checkUTF8("the argument "+strict.Quote(arg), arg))
		}
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if kind, _ := pflag.UnquoteUsage(flag); kind != "file" {
			err = cmp.Or(err, checkUTF8("the value of --"+flag.Name, flag.Value.String()))
		}
	})
	return err
}

// checkUTF8 refuses text that is not UTF-8. The error calls it what.
func checkUTF8(what, text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	return usageError(fmt.Errorf("%s is not valid UTF-8", what))
}
