package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"ibkit/cmd/internal/labtest"
)

var schemas struct {
	sync.Mutex
	byName map[string]*jsonschema.Schema
}

// schemaOf returns the published schema of a line's command, closed so that a key which it lacks is an error.
func schemaOf(t *testing.T, line string) *jsonschema.Schema {
	t.Helper()
	schemas.Lock()
	defer schemas.Unlock()
	name := commandOf(line).Name
	if schemas.byName == nil {
		schemas.byName = map[string]*jsonschema.Schema{}
	}
	if schemas.byName[name] == nil {
		path, compiler := labtest.Path(t, "docs/schema/"+name+".json"), jsonschema.NewCompiler()
		document, err := jsonschema.FileLoader{}.Load("file://" + path)
		if err == nil {
			err = compiler.AddResource(path, closed(document))
		}
		if err == nil {
			schemas.byName[name], err = compiler.Compile(path)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return schemas.byName[name]
}

func closed(schema any) any {
	switch s := schema.(type) {
	case []any:
		for _, item := range s {
			closed(item)
		}
	case map[string]any:
		for _, value := range s {
			closed(value)
		}
		if s["properties"] != nil && s["additionalProperties"] == nil {
			s["additionalProperties"] = false
		}
	}
	return schema
}

// holdToSchema checks that the output of a line under --json is one or more documents that fit its schema.
func holdToSchema(t *testing.T, line string, r labtest.Result) {
	t.Helper()
	if r.Stdout == "" || !utf8.ValidString(r.Stdout) {
		t.Errorf("%s --json: the output is empty or not UTF-8\n%s", line, r.Stderr)
	}
	decoder := json.NewDecoder(strings.NewReader(r.Stdout))
	decoder.UseNumber()
	for {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil {
			err = schemaOf(t, line).Validate(document)
		}
		if err != nil {
			t.Errorf("%s --json: %.1500v", line, err)
			return
		}
	}
}

// withJSON puts --json after the command's name, where no "--" can precede it.
func withJSON(line string) string {
	name, rest, _ := strings.Cut(line, " ")
	return name + " --json " + rest
}

func TestRecordedCasesFitTheSchemas(t *testing.T) {
	labtest.EachRecorded(t, func(t *testing.T, c labtest.Case) {
		if r := labtest.InProcess(c.Tape.Player(), withJSON(c.Line)); !strings.Contains(r.Stderr, "Usage:") && !strings.Contains(r.Stderr, "BUILD VERSION") {
			holdToSchema(t, c.Line, r)
		}
	})
}

func TestDemonstrationFitsTheSchemas(t *testing.T) {
	for _, line := range everyLine() {
		if c := commandOf(line); c.Name != "diff" && takes(c, "demo") {
			holdToSchema(t, line, labtest.InProcess(nil, withJSON(filled(line, t.TempDir(), demoSwitch))+" --demo"))
		}
	}
	for _, line := range []string{"diff " + demoFile + " " + demoFile, "completion zsh", "links --dry-run " + t.TempDir()} {
		holdToSchema(t, line, labtest.InProcess(nil, withJSON(line)))
	}
}
