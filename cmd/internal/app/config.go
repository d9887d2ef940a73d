package app

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/names/namemap"
	"ibkit/internal/text/textfile"
)

// The default files, below System.Root.
const (
	configPath  = "etc/infiniband-diags/ibdiag.conf"
	nameMapPath = "etc/rdma/ib-node-name-map"
)

const maxConfigSize = 1 << 20

// DefaultFile returns where a file such as "etc/rdma/x" is on this system.
func (e *Env) DefaultFile(path string) string { return filepath.Join(e.Root, path) }

// readDefaultConfig allows the file to be absent, or kept from users because it holds keys.
func (e *Env) readDefaultConfig() error {
	text, err := textfile.Read(e.DefaultFile(configPath), maxConfigSize)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return errors.Join(err, e.applyConfig(e.DefaultFile(configPath), text))
}

// readConfig reads the file of -z. As in rdma-core a missing one is no failure.
func (e *Env) readConfig(path string) error {
	text, err := textfile.Read(path, maxConfigSize)
	if errors.Is(err, fs.ErrNotExist) {
		e.Warn(err)
		return nil
	}
	return errors.Join(err, e.applyConfig(path, text))
}

// applyConfig reads lines of key=value. As in rdma-core a key may have more letters after it, and
// other lines are passed over.
func (e *Env) applyConfig(path, text string) error {
	settings := []struct {
		key string
		set func(string) error
	}{
		{"CA", Text(&e.Config.Device)},
		{"Port", Number(&e.Config.Port)},
		{"timeout", e.setConfiguredTimeout},
		{"MLX_EPI", func(v string) error { e.SkipFDR10 = !strings.EqualFold(v, "true"); return nil }},
		{"m_key", func(v string) (err error) { e.Config.MKey, err = parseKey("M_Key", v); return err }},
		{"keys", addFolder(&e.keys.configured)},
		{"sa_key", func(v string) (err error) { e.Config.SMKey, err = parseKey("SM_Key", v); return err }},
	}
	for number, line := range textfile.Lines(text) {
		key, value, assigned := strings.Cut(line, "=")
		value, _, _ = strings.Cut(value, "#")
		value = strings.Trim(strings.TrimSpace(value), `"'`)
		for _, s := range settings {
			if !strings.HasPrefix(key, s.key) || !assigned && key != s.key {
				continue
			}
			err := error(fault.New(fault.BadInput, "it has no value").Advise("write %s=VALUE, or remove the line", s.key))
			if value != "" {
				err = s.set(value)
			}
			if err != nil {
				return fmt.Errorf("%s line %d: %s: %w", path, number, s.key, err)
			}
		}
	}
	return nil
}

func (e *Env) setConfiguredTimeout(value string) error {
	if value == "0" { // the default
		e.Config.Timeout = 0
		return nil
	}
	return Parsed(&e.Config.Timeout, parseMilliseconds)(value)
}

// Names returns the node name map. Trouble with it costs a warning and some names, never the result.
func (e *Env) Names() namemap.Map {
	if !e.namesRead {
		path := e.nameMapFile
		if path == "" {
			path = e.DefaultFile(nameMapPath)
		}
		var err error
		e.names, err = namemap.Load(path)
		if err != nil && (e.nameMapFile != "" || !errors.Is(err, fs.ErrNotExist)) {
			e.Warn(err)
			e.namesFailed = true
		}
		e.namesRead = true
	}
	return e.names
}
