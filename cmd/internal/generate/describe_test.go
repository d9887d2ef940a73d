package generate

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"ibkit/cmd/internal/commands"
	"ibkit/format"
)

func TestEveryKeyIsDescribed(t *testing.T) {
	s, err := readSource(repository)
	if err != nil {
		t.Fatal(err)
	}
	problems := map[string]bool{} // many commands share a type
	for _, c := range commands.All() {
		for i, form := range s.describe(c).AnyOf {
			if form.Description == "" {
				problems[reflect.TypeOf(formsOf(c)[i]).String()+" needs a comment that says when it is printed"] = true
			}
			eachKey(form, func(object *format.Schema, key string) {
				property := object.Properties[key]
				if problem := s.problemWith(property); problem != "" {
					problems[property.Owner.String()+"."+property.Field.Name+" "+problem] = true
				}
			})
		}
	}
	for problem := range problems {
		t.Error(problem)
	}
}

// goWords match what means nothing to a reader of JSON: a link to a Go declaration, and nil.
var goWords = regexp.MustCompile(`(^|\s)\[[A-Za-z.]+\]|\b[Nn]il\b`)

func (s source) problemWith(property *format.Schema) string {
	switch {
	case property.Description == "":
		return "needs a comment, in a struct that has a name"
	case goWords.MatchString(property.Description):
		return "has a comment that speaks of Go: " + property.Description
	}
	if strings.Contains(strings.ToLower(property.Description), `one of "`) { // it claims to give every value
		for _, value := range s.declarationOf(elementOf(property.Field.Type)).values {
			if value != "" && !strings.Contains(property.Description, strconv.Quote(value)) {
				return "has a comment that leaves out the value " + strconv.Quote(value)
			}
		}
	}
	return ""
}

func TestCommentsAreRewrittenForJSON(t *testing.T) {
	object := format.SchemaOf(struct {
		Elapsed, LID, Ports int
		Err                 error `json:"error"`
	}{})
	for _, c := range []struct{ name, comment, want string }{
		{"Ports", "Ports is the number seen\nin Elapsed, or nil.\n", "The number seen in `elapsed`, or null."},
		{"Err", "Err says why Ports is short. Ports can fail.", "`error` says why `ports` is short. Ports can fail."},
		{"LID", `LID is 0 if the LID is "Elapsed"`, "`lid` is 0 if the LID is \"Elapsed\"."},
		{"Ports", "Ports is one of:\n  - \"a\", the\n    first\n  - \"b\".\n\nThis is for Go.", "One of:\n- \"a\", the first\n- \"b\"."},
		{"Report", "Report says what was found.", "It says what was found."},
		{"Ports", "", ""},
	} {
		if got := inJSONTerms(c.comment, c.name, object); got != c.want {
			t.Errorf("%q became %q, want %q", c.comment, got, c.want)
		}
	}
}
