package hostlist

import (
	"slices"
	"strings"
	"testing"
)

func TestExpandAndCompress(t *testing.T) {
	for _, c := range []struct{ list, names, compressed string }{
		{"", "", ""},
		{"gpu[008-011,070],login", "gpu008 gpu009 gpu010 gpu011 gpu070 login", "gpu[008-011,070],login"},
		{"n[9-11] n10\n n, m1", "n9 n10 n11 n m1", "m1,n,n[9-11]"},
		{"r[1-2]n[1, 2]", "r1n1 r1n2 r2n1 r2n2", "r1n[1-2],r2n[1-2]"},
		{"n[1-2]-ib", "n1-ib n2-ib", "n1-ib,n2-ib"},
		{"n1,n02,n3", "n1 n02 n3", "n[1,02,3]"},
	} {
		names, err := Expand(c.list)
		if err != nil || strings.Join(names, " ") != c.names || Compress(names) != c.compressed {
			t.Errorf("%q: %q, %v, compressed to %q", c.list, names, err, Compress(names))
		}
	}
}

func TestBadLists(t *testing.T) {
	for list, want := range map[string]string{
		"n[1-2": "partner", "n1]": "partner", "n[]": "where a number", "n[a-c]": "where a number", "n[3-1]": "backwards",
		"n[1-999999999]": "limit", "a[1-999]b[1-999]": "limit", "a[1-200000],b": "limit", strings.Repeat("n", 300): "characters",
	} {
		if _, err := Expand(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", list, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("gpu[008-011,070],r[1-2]n[1-3] login,n12345678901")
	f.Fuzz(func(t *testing.T, list string) {
		names, err := Expand(list)
		if err != nil || len(names) > 30_000 { // sorting more can outlast the fuzzer's patience
			return
		}
		again, err := Expand(Compress(names))
		if slices.ContainsFunc(names, func(name string) bool { return len(name) > maxName }) {
			return
		}
		if err != nil || !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(again))) {
			t.Errorf("%q gives %q, but compressed gives %q, %v", list, names, again, err)
		}
	})
}
