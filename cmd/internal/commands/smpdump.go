package commands

import (
	"context"
	"io"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/smpdump"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

func init() { register(smpdumpCommand) }

func smpdumpCommand() *app.Command {
	var asString, showKeys bool
	return &app.Command{
		Name:     "smpdump",
		Group:    app.GroupQuery,
		Summary:  "dump any subnet management attribute in hex",
		Synopsis: []string{"ADDRESS ATTRIBUTE [MODIFIER]"},
		Description: `Sends one Get for the attribute with that number and prints the 64 bytes of the answer without decoding
them. If the node refuses, its status follows the bytes. The M_Key in PortInfo and the SM_Key in SMInfo are shown as
zeros, with a note, unless -K is given.`,
		Examples: []app.Example{
			{Args: "3 0x15 2", Text: "PortInfo of port 2 of the node with LID 3."},
			{Args: "-s -D 0,1 0x10", Text: "The description of the nearest switch, as text."},
		},
		Exits:   []app.Exit{{Status: 0, Text: "The node answered, even if with a failure status."}},
		SeeAlso: []string{"smpquery"},
		Common:  app.CommonBut("GKs"),
		Traits:  app.Classic | app.Reads,
		Options: []app.Option{
			{Name: "string", Short: 's', Set: app.Flag(&asString), Help: "print the bytes as text"},
			{Name: "show_keys", Short: 'K', Extra: true, Set: app.Flag(&showKeys), Help: "show keys instead of hiding them"},
		},
		Results: []any{smpdump.Result{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			result, err := smpdumpQuery(ctx, env, operands)
			if err != nil {
				return err
			}
			if !showKeys {
				result.HideKey()
			}
			if result.KeyHidden {
				env.Notef("the attribute holds a key, which is shown as zeros; -K shows it")
			}
			return env.Print(result, app.View{Text: func(w io.Writer) { result.WriteText(w, asString) }})
		},
	}
}

func smpdumpQuery(ctx context.Context, env *app.Env, operands []string) (smpdump.Result, error) {
	if err := app.Operands(operands, 2, 3); err != nil {
		return smpdump.Result{}, err
	}
	var modifier uint32
	id, err := cnum.Parse[mad.AttributeID]("attribute", operands[1])
	if err == nil && len(operands) == 3 {
		modifier, err = cnum.Parse[uint32]("modifier", operands[2])
	}
	if err != nil {
		return smpdump.Result{}, err
	}
	client, to, err := env.Resolve(ctx, operands[0])
	if err != nil {
		return smpdump.Result{}, err
	}
	return smpdump.Query(ctx, client, to, id, modifier)
}
