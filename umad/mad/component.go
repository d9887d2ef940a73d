package mad

import "reflect"

// ComponentMask selects the fields of a record that an SA query must match.
type ComponentMask uint64

// Components returns the mask of the named fields of record, and panics on a name it lacks.
func Components(record any, names ...string) ComponentMask {
	var mask ComponentMask
	for _, name := range names {
		mask |= FieldNamed(record, name).mask()
	}
	return mask
}

// Matches reports whether record equals template in every field that mask selects. Fields that the SA
// compares in another way, such as a rate under its selector, are the caller's to leave out of mask.
func Matches[T any](record, template *T, mask ComponentMask) bool {
	for _, f := range layoutOf(reflect.TypeFor[T]()).fields {
		if mask&f.mask() != 0 && !f.matches(f.Value(record), f.Value(template), mask) {
			return false
		}
	}
	return true
}

func (f Field) matches(got, want reflect.Value, mask ComponentMask) bool {
	if f.components == 1 {
		return got.Equal(want)
	}
	for i := range got.Len() {
		if mask&(1<<(f.Component+i)) != 0 && !got.Index(i).Equal(want.Index(i)) {
			return false
		}
	}
	return true
}

// mask selects the whole field.
func (f Field) mask() ComponentMask { return (1<<f.components - 1) << f.Component }
