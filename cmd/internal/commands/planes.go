package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/ibroute"
	"ibkit/umad"
)

// resolveForSMPs is [app.Env.Resolve] for a command that sends subnet management packets.
func resolveForSMPs(ctx context.Context, env *app.Env, operand string) (*umad.Client, umad.Address, error) {
	client, to, err := env.Resolve(ctx, operand)
	if err == nil {
		to, err = ibroute.ForSMPs(ctx, client, to)
	}
	return client, to, err
}
