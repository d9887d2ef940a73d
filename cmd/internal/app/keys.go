package app

import (
	"ibkit/internal/fault"
	"ibkit/internal/survey/keys"
	"ibkit/umad"
)

// keySource is where the keys of a secured fabric come from.
type keySource struct {
	given, configured []string // folders, from --keys and from ibdiag.conf
	typedMKey         bool     // -y was given
	ring              *keys.Ring
}

func (e *Env) keysOption() Option {
	return Option{
		Name: "keys", Arg: "DIR", Extra: true, Set: addFolder(&e.keys.given),
		Help: "send each port its own key, from the subnet manager's files in DIR; may be repeated for other subnets",
	}
}

func addFolder(folders *[]string) func(string) error {
	return func(path string) error {
		if path == "" {
			return fault.New(fault.BadInput, "the name of the folder is empty")
		}
		*folders = append(*folders, path)
		return nil
	}
}

// setMKey is -y. A key that is typed for one command outweighs the files.
func (e *Env) setMKey(text string) error {
	e.keys.typedMKey = true
	return Key(&e.Config.MKey, "M_Key")(text)
}

// ReadKeys reads the folders of --keys, or else those of ibdiag.conf. Opening a client does that too, so only a command
// that must fail sooner need call it. A file needs no keys.
func (e *Env) ReadKeys() error {
	k := &e.keys
	if k.ring != nil || e.Offline() {
		return nil
	}
	folders := k.given
	if folders == nil {
		folders = k.configured
	}
	var err error
	k.ring, err = keys.Open(keys.Options{Folders: folders, KeepMKey: k.typedMKey, Warn: e.Warn})
	return err
}

// withKeys returns config with the gate through which every request to a live fabric goes.
func (e *Env) withKeys(config umad.Config) (umad.Config, error) {
	err := e.ReadKeys()
	if e.keys.ring != nil {
		config.Gate = e.keys.ring.Gate
	}
	return config, err
}
