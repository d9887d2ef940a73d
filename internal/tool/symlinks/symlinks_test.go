package symlinks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyOurOwnLinksAreTouched(t *testing.T) {
	dir := t.TempDir()
	target := filepath.Join(dir, "ibkit")
	if err := errors.Join(os.WriteFile(target, nil, 0o755), os.WriteFile(filepath.Join(dir, "taken"), nil, 0o755)); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		remove, dryRun bool
		want           string
	}{
		{false, true, "created skipped 2"}, {false, false, "created skipped 3"}, {false, false, "kept skipped 3"},
		{true, true, "removed kept 3"}, {true, false, "removed kept 2"},
	} {
		r, err := Order{Dir: dir, Target: target, Names: []string{"ibstat", "taken"}, Remove: step.remove, DryRun: step.dryRun}.Apply()
		if err != nil {
			t.Fatal(err)
		}
		files, _ := os.ReadDir(dir)
		if got := fmt.Sprint(r.Links[0].Action, " ", r.Links[1].Action, " ", len(files)); got != step.want {
			t.Errorf("%+v: got %s", step, got)
		}
	}
}
