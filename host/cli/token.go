package cli

import (
	"time"

	"github.com/spf13/cobra"

	"reeve/host/cli/term"
	"reeve/schema/api"
)

func (a *app) tokenCommand() *cobra.Command {
	return group("token", "Manage the tokens of REST clients", a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var readOnly bool
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a token and print it, this once",
		Example: "  TOKEN=$(reeve token create ci)",
		Args:    takes("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withAccess(cmd.Context(), func(access access) error {
				token, err := access.CreateToken(cmd.Context(), api.CreateTokenRequest{Name: args[0], ReadOnly: readOnly})
				if err == nil {
					a.out.Line(token)
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "allow no change, and no sight of plans or outputs")
	return cmd
}

func (a *app) tokenListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the tokens by name", Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withAccess(cmd.Context(), func(access access) error {
				tokens, err := access.ListTokens(cmd.Context())
				if err != nil {
					return err
				}
				return printList(a, asJSON, tokens, "No tokens. `reeve token create NAME` makes one.", func(token api.Token) []term.Span {
					created := time.UnixMilli(token.CreatedAt).Format(time.DateTime)
					expires := ""
					if token.ExpiresAt != 0 {
						expires = "expires " + time.UnixMilli(token.ExpiresAt).Format(time.DateTime)
					}
					return []term.Span{term.Bold.Of(token.Name), term.Plain.Of(string(token.Scope)), term.Dim.Of(created), term.Dim.Of(expires)}
				})
			})
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "revoke NAME", Short: "End a token at once", Args: takes("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withAccess(cmd.Context(), func(access access) error {
				err := access.RevokeToken(cmd.Context(), args[0])
				if err == nil {
					a.log.Line("Revoked ", args[0], ".")
				}
				return err
			})
		},
	}
}
