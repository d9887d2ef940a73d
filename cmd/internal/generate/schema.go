package generate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/format"
)

// document is the schema of all that one command prints: each of its results, then a failure.
type document struct {
	Dialect string           `json:"$schema"`
	Title   string           `json:"title"`
	AnyOf   []*format.Schema `json:"anyOf"`
}

// formsOf returns a value of each type that the command prints.
func formsOf(c *app.Command) []any { return append(slices.Clone(c.Results), app.Failure{}) }

func documentOf(c *app.Command) document {
	d := document{Dialect: "https://json-schema.org/draft/2020-12/schema", Title: "ibkit " + c.Name + " --json"}
	for _, result := range formsOf(c) {
		d.AnyOf = append(d.AnyOf, format.SchemaOf(result))
	}
	return d
}

// shortParts match what stays on one line: a list of words, and a schema that has nothing inside it.
var shortParts = []*regexp.Regexp{
	regexp.MustCompile(`\[\n[^][{}]*\]`),
	regexp.MustCompile(`\{\n(\s*"description": .*\n)?\s*"type": \[[^]]*\]\s*\}`),
}

func (d document) text() (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(d)
	data := out.Bytes()
	for _, short := range shortParts {
		data = short.ReplaceAllFunc(data, func(part []byte) []byte { return bytes.Join(bytes.Fields(part), []byte(" ")) })
	}
	return string(data), err
}

// checkPromises holds the commands against the schemas in the repository. A program written against those
// must keep working.
func checkPromises(root string) error {
	paths, err := filepath.Glob(filepath.Join(root, schemaDir, "*.json"))
	errs, program := []error{err}, commands.All()
	for _, path := range paths {
		var old document
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &old)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		switch c := program.Find(name); {
		case err != nil:
			errs = append(errs, fmt.Errorf("%s: %w", path, err))
		case c == nil:
			errs = append(errs, fmt.Errorf("the command %s is gone", name))
		default:
			errs = append(errs, keeps(documentOf(c), old, name))
		}
	}
	return errors.Join(errs...)
}

// keeps fails unless each old form of output lives on in one of the present ones.
func keeps(now, old document, name string) error {
	var errs []error
	for _, was := range old.AnyOf {
		var fewest []string
		for i, is := range now.AnyOf {
			if found := breaks(is, was, name); i == 0 || len(found) < len(fewest) {
				fewest = found
			}
		}
		for _, text := range fewest {
			errs = append(errs, errors.New(text))
		}
	}
	return errors.Join(errs...)
}

// breaks lists the keys under path that are gone or have changed their type.
func breaks(is, was *format.Schema, path string) []string {
	switch {
	case was == nil || len(was.Type) == 0:
		return nil
	case is == nil:
		return []string{path + " is gone"}
	case len(is.Type) == 0 || slices.ContainsFunc(is.Type, func(t string) bool { return !slices.Contains(was.Type, t) }):
		return []string{fmt.Sprintf("%s was %v and is %v", path, was.Type, is.Type)}
	}
	found := slices.Concat(breaks(is.Items, was.Items, path+"[]"), breaks(is.AdditionalProperties, was.AdditionalProperties, path+".*"))
	for key, property := range was.Properties {
		found = append(found, breaks(is.Properties[key], property, path+"."+key)...)
		if is.Properties[key] != nil && slices.Contains(was.Required, key) && !slices.Contains(is.Required, key) {
			found = append(found, path+"."+key+" may now be left out")
		}
	}
	slices.Sort(found)
	return found
}
