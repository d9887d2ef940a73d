package catalog

import (
	"reflect"
	"slices"
	"testing"

	"ibkit/internal/attr/mlnx"
	"ibkit/umad/mad"
)

func TestRowsAreSound(t *testing.T) {
	asked := []mad.Class{mad.ClassSubnet, mad.ClassPerformance, mad.ClassCongestion, mad.ClassSA, mlnx.Class}
	for i := range Rows {
		row := &Rows[i]
		name, class := mad.NameOf(row.Layout), row.Kind().Class
		if Find(row.Kind()) != row {
			t.Errorf("%s has two rows", name)
		}
		if row.Ask != nil && !slices.Contains(asked, class) {
			t.Errorf("%s: snapshots ask nothing in class %#x", name, class)
		}
		if row.Again != nil && (class == mad.ClassSA || !slices.Contains(asked, class)) {
			t.Errorf("%s: class %#x has no second sample", name, class)
		}
		if class == mad.ClassPerformance && !row.indexes(1) {
			t.Errorf("%s is not told apart by its PortSelect", name)
		}
		size := 0
		for _, span := range row.Index {
			size += span.To - span.From
		}
		if size > len(Index{}) {
			t.Errorf("the index of %s has %d bytes, more than fit", name, size)
		}
	}
}

func holdsIdentity(t reflect.Type) bool {
	switch t {
	case reflect.TypeFor[mad.GUID](), reflect.TypeFor[mad.GID](), reflect.TypeFor[mad.Prefix](), reflect.TypeFor[mad.Text]():
		return true
	}
	switch t.Kind() {
	case reflect.Array:
		return holdsIdentity(t.Elem())
	case reflect.Struct:
		return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return holdsIdentity(f.Type) })
	}
	return false
}

func TestNoPublicAttributeHoldsAnIdentity(t *testing.T) {
	for _, row := range Rows {
		public := reflect.ValueOf(row.Anonymize).Pointer() == reflect.ValueOf(Public).Pointer()
		if public && holdsIdentity(reflect.TypeOf(row.Layout)) {
			t.Errorf("%s has a GUID, GID, prefix or name, and --anonymize would keep it", mad.NameOf(row.Layout))
		}
	}
}

func TestIndex(t *testing.T) {
	row := Row{Index: []Span{{1, 3}, {5, 7}}}
	if got := row.IndexOf([]byte{9, 1, 2, 9, 9, 3}); got != (Index{1, 2, 3}) {
		t.Errorf("got %v", got)
	}
	if !row.TellsApart([]byte{0, 1, 2, 0, 0, 3, 4, 0}) || row.TellsApart([]byte{0, 1, 2, 7}) {
		t.Error("only a byte outside the index makes requests ambiguous")
	}
}
