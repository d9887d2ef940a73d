package format

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"ibkit/umad/mad"
)

// Schema is a JSON Schema (draft 2020-12), to be written with encoding/json. Objects allow keys that it
// does not name, since later releases add some.
type Schema struct {
	Description          string             `json:"description,omitempty"` // SchemaOf leaves it empty
	Type                 []string           `json:"type,omitempty"`        // none means any value
	Properties           map[string]*Schema `json:"properties,omitempty"`
	Required             []string           `json:"required,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
	Items                *Schema            `json:"items,omitempty"`

	// For the schema of a key, Field is the field behind the key, and Owner is the struct that declares it.
	Field reflect.StructField `json:"-"`
	Owner reflect.Type        `json:"-"`
}

// SchemaOf describes what [JSON] writes for values of the same type as value.
func SchemaOf(value any) *Schema { return schemaOf(shapeOf(node{typ: reflect.TypeOf(value)}), nil) }

func typed(types ...string) *Schema { return &Schema{Type: types} }

func nullable(s *Schema) *Schema {
	if len(s.Type) > 0 && !slices.Contains(s.Type, "null") {
		s.Type = append(s.Type, "null")
	}
	return s
}

// schemaOf is given the shapes that enclose s, and describes one that contains itself only once.
func schemaOf(s *shape, within []*shape) *Schema {
	if slices.Contains(within, s) {
		return new(Schema)
	}
	within = append(within, s)
	switch s.form {
	case formView:
		return schemaOf(shapeOf(node{typ: viewOf(s.typ)(reflect.Zero(s.typ)).Type()}), within)
	case formStringer, formHex, formSecret:
		return typed("string")
	case formCounter:
		return SchemaOf(counterView{})
	case formCounters:
		return &Schema{Type: []string{"object"}, AdditionalProperties: SchemaOf(mad.Counter{})}
	case formError:
		return nullable(SchemaOf(Problem{}))
	}
	switch s.typ.Kind() {
	case reflect.Pointer:
		return nullable(schemaOf(s.element(), within))
	case reflect.Interface:
		return new(Schema)
	case reflect.Slice, reflect.Array:
		return &Schema{Type: []string{"array"}, Items: schemaOf(s.element(), within)}
	case reflect.Map:
		return &Schema{Type: []string{"object"}, AdditionalProperties: schemaOf(s.element(), within)}
	case reflect.Struct:
		object := &Schema{Type: []string{"object"}, Properties: map[string]*Schema{}}
		for _, m := range s.members {
			if object.Properties[m.key] != nil {
				panic(fmt.Sprintf("format: %s has the key %q twice", s.typ, m.key))
			}
			property := schemaOf(shapeOf(m.node), within)
			property.Field, property.Owner = s.typ.FieldByIndex(m.index), s.typ
			if embedded := m.index[:len(m.index)-1]; len(embedded) > 0 {
				property.Owner = s.typ.FieldByIndex(embedded).Type
			}
			object.Properties[m.key] = property
			if !m.omitEmpty {
				object.Required = append(object.Required, m.key)
			}
		}
		return object
	}
	return scalarSchema(reflect.Zero(s.typ))
}

func scalarSchema(v reflect.Value) *Schema {
	switch {
	case v.Type() == reflect.TypeFor[quantity]():
		return typed("number", "string")
	case v.CanUint(), v.CanInt(), v.Type() == reflect.TypeFor[json.Number]():
		return typed("integer")
	case v.CanFloat():
		return typed("number", "null")
	case v.Kind() == reflect.Bool:
		return typed("boolean")
	}
	return typed("string")
}
