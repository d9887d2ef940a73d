package generate

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ibkit/format"
)

const repository = "../../.."

func TestNoKeyIsRemovedOrChangesType(t *testing.T) {
	if err := checkPromises(repository); err != nil {
		t.Errorf("programs that read the JSON would break:\n%v", err)
	}
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	want, err := files(repository)
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range want {
		if got, _ := os.ReadFile(filepath.Join(repository, path)); string(got) != text {
			t.Errorf("%s is out of date: run go generate ./...", path)
		}
	}
	for _, dir := range []string{manDir, schemaDir} {
		entries, err := os.ReadDir(filepath.Join(repository, dir))
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); want[path] == "" {
				t.Errorf("%s belongs to no command", path)
			}
		}
	}
}

func TestBrokenPromisesAreNamed(t *testing.T) {
	type port struct{ Number, Lanes int }
	was := format.SchemaOf(struct {
		Name, Gone, Optional, Nullable string
		Ports                          []port
	}{})
	is := format.SchemaOf(struct {
		Name, Added string
		Optional    string `json:",omitempty"`
		Nullable    *string
		Ports       []struct {
			Number int
			Lanes  string
		}
	}{})
	want := []string{
		"x.gone is gone", "x.nullable was [string] and is [string null]", "x.optional may now be left out",
		"x.ports[].lanes was [integer] and is [string]",
	}
	if got := breaks(is, was, "x"); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if got := breaks(was, was, "x"); len(got) > 0 {
		t.Errorf("a schema breaks itself: %q", got)
	}
}
