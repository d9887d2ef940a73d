package format

import (
	"reflect"

	"ibkit/umad/mad"
)

// spelling returns the words that the classic tools have for a value, if they have any.
func spelling(_ mad.Field, v reflect.Value) (string, bool) {
	if value, ok := v.Interface().(mad.MTU); ok {
		return MTU(value), true
	}
	return "", false
}
