package cli

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema [plan|native-plan|contract|config]", Short: "Print the JSON Schema of a file, for an editor", Args: takes("[KIND]"),
		Long: `Print the JSON Schema of a plan in either form, or of another kind of file.
An editor finds it by a first line in YAML, or a member in a JSON plan:

  # yaml-language-server: $schema=plan.schema.json
  "$schema": "plan.schema.json"`,
		Example:   "  reeve schema > plan.schema.json\n  reeve schema config",
		ValidArgs: []string{"plan", "native-plan", "contract", "config"},
		RunE: func(_ *cobra.Command, args []string) error {
			schema, err := a.FileSchema(cmp.Or(optional(args, 0), "plan"))
			if err != nil {
				return usageError(err)
			}
			return printJSON(jsontext.Value(schema))
		},
	}
}
