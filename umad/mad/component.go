package mad

import "reflect"

// ComponentMask selects the fields of a record that an SA query must match.
type ComponentMask uint64

// Components returns the mask of the named fields of record, and panics on a name it lacks.
func Components(record any, names ...string) ComponentMask {
	var mask ComponentMask
	for _, name := range names {
		mask |= 1 << FieldNamed(record, name).Component
	}
	return mask
}

// Matches reports whether record equals template in every field that mask selects. Fields that the SA
// compares in another way, such as a rate under its selector, are the caller's to leave out of mask.
func Matches[T any](record, template *T, mask ComponentMask) bool {
	for _, f := range layoutOf(reflect.TypeFor[T]()).fields {
		if mask&(1<<f.Component) != 0 && !f.Value(record).Equal(f.Value(template)) {
			return false
		}
	}
	return true
}
