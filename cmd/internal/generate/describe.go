package generate

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/format"
)

// describe returns the schema of a command with a description of each form of output, and of each key.
func (s source) describe(c *app.Command) document {
	d := documentOf(c)
	for i, form := range formsOf(c) {
		d.AnyOf[i].Description = s.aboutType(reflect.TypeOf(form))
		eachKey(d.AnyOf[i], func(object *format.Schema, key string) {
			object.Properties[key].Description = s.aboutKey(object, key)
		})
	}
	return d
}

// eachKey visits the keys of a schema, and of all the objects inside it.
func eachKey(schema *format.Schema, visit func(object *format.Schema, key string)) {
	if schema == nil {
		return
	}
	for key, property := range schema.Properties {
		visit(schema, key)
		eachKey(property, visit)
	}
	eachKey(schema.Items, visit)
	eachKey(schema.AdditionalProperties, visit)
}

// aboutKey describes a key by the comment of its field, or else by the comment of the field's type.
// A field of a management attribute is described by its name, which the standard defines, and then by its comment.
func (s source) aboutKey(object *format.Schema, key string) string {
	field, owner := object.Properties[key].Field, object.Properties[key].Owner
	comment := s.declarationOf(owner).fields[field.Name]
	if _, isLayout := field.Tag.Lookup("mad"); isLayout {
		name := fmt.Sprintf("The field %s of %s.", field.Name, nameOf(owner))
		return strings.TrimSpace(name + " " + inJSONTerms(comment, field.Name, object))
	}
	if comment == "" {
		return s.aboutType(elementOf(field.Type))
	}
	return inJSONTerms(comment, field.Name, object)
}

func (s source) aboutType(t reflect.Type) string {
	return inJSONTerms(s.declarationOf(t).doc, nameOf(t), new(format.Schema))
}

// elementOf looks through pointers and lists.
func elementOf(t reflect.Type) reflect.Type {
	for t.Name() == "" && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
		t = t.Elem()
	}
	return t
}

var (
	// opening matches the name with which a Go comment begins, if a phrase follows that can stand alone.
	opening  = regexp.MustCompile(`^(\w+) (?:is|are) ((?:the|an?|one|each|all|every|how|what|when|where|who|why) )`)
	word     = regexp.MustCompile(`(\. |[-"'_])?\b\w+\b`)
	listItem = regexp.MustCompile(`\n\s+- `)
)

// inJSONTerms rewrites the Go comment of name for a reader of the JSON, in which object has the keys around it.
// "Delta is the rise in Elapsed, or nil" becomes "The rise in `elapsed`, or null."
// Only the first paragraph is taken, so that later ones can speak of Go.
func inJSONTerms(comment, name string, object *format.Schema) string {
	paragraph, _, _ := strings.Cut(listItem.ReplaceAllString(comment, "\n\t- "), "\n\n")
	lines := strings.Split(paragraph, "\n\t")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	text := strings.Join(lines, "\n")
	if text == "" {
		return ""
	}
	if m := opening.FindStringSubmatch(text); m != nil && m[1] == name {
		text = m[2] + text[len(m[0]):]
	} else if rest, opens := strings.CutPrefix(text, name+" "); opens {
		text = subjectFor(name, object) + " " + rest
	}
	text = withKeys(text, object)
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

// subjectFor returns what stands for a Go name at the start of its comment: a field's key, or "It" for a type.
func subjectFor(name string, object *format.Schema) string {
	for key, property := range object.Properties {
		if property.Field.Name == name {
			return "`" + key + "`"
		}
	}
	return "It"
}

// withKeys puts JSON's words in place of Go's. A field's name stays if it may be an ordinary word:
// at the start of a later sentence, in quotes, or as an acronym such as LID.
func withKeys(text string, object *format.Schema) string {
	keys := map[string]string{"nil": "null"}
	for key, property := range object.Properties {
		if field := property.Field.Name; field != strings.ToUpper(field) {
			keys[field] = "`" + key + "`"
		}
	}
	return word.ReplaceAllStringFunc(text, func(w string) string {
		if key, found := keys[w]; found {
			return key
		}
		return w
	})
}
