package commands

import (
	"cmp"
	"fmt"
	"os"

	"ibkit/cmd/internal/app"
	"ibkit/internal/offline/ledger"
	"ibkit/umad"
)

// ledgerFile is the value of --ledger, or "".
type ledgerFile string

func (l *ledgerFile) option(help string) app.Option {
	return app.Option{
		Name: "ledger", Arg: "FILE", Set: app.Parsed((*string)(l), fileName),
		Help: help + " (default: /" + ledger.DefaultPath + ", except with a file or a simulator)",
	}
}

// path is "" if there is no ledger. The default one is about this host's own fabric, and a file or a simulator may have
// the same GUIDs in another state.
func (l ledgerFile) path(env *app.Env) string {
	if _, simulated := env.LiveHost.(umad.Simulator); l != "" || simulated || env.Offline() {
		return string(l)
	}
	return env.DefaultFile(ledger.DefaultPath)
}

// load is for a command that judges the fabric. Without the default ledger it only reports more, so trouble with that
// one is a warning.
func (l ledgerFile) load(env *app.Env) (*ledger.Ledger, error) {
	path := l.path(env)
	if l != "" {
		return ledger.Load(path)
	}
	if path == "" {
		return nil, nil
	}
	records, err := ledger.LoadIfThere(path)
	if err != nil {
		env.Warn(fmt.Errorf("the ledger is not used: %w", err))
	}
	return records, nil
}

// operator names who runs the command, and where.
func operator() string {
	user := cmp.Or(os.Getenv("SUDO_USER"), os.Getenv("LOGNAME"), os.Getenv("USER"), fmt.Sprint("uid ", os.Getuid()))
	host, _ := os.Hostname()
	return user + "@" + host
}
