package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/fabrictest"
)

func TestCacheOptionsTakeSnapshotsButNoListings(t *testing.T) {
	dir, tree := t.TempDir(), fabrictest.FatTree(fabrictest.Options{})
	cache, packed, listing := filepath.Join(dir, "cache"), filepath.Join(dir, "snapshot"), filepath.Join(dir, "listing")
	topologyExpect(t, tree, "ibnetdiscover --cache "+cache+" "+listing, 0)
	topologyExpect(t, tree, "snapshot "+packed, 0)
	tree.Unplug(tree.Leaves[0].Port(5))

	for _, line := range []string{"iblinkinfo --load-cache ", "iblinkinfo --diff ", "ibnetdiscover --diff "} {
		want, got := labtest.InProcess(tree, line+cache), labtest.InProcess(tree, line+packed)
		if diff := labtest.Diff(got.Stdout, want.Stdout); diff != "" || want.Stdout == "" || got.Status != want.Status {
			t.Errorf("%s: exit status %d, %s%s", line, got.Status, diff, got.Stderr)
		}
	}
	fromFile(t, "ibnetdiscover --load-cache "+listing, 255, "is a listing")

	edited := filepath.Join(dir, "edited")
	fromFile(t, "ibcacheedit "+packed+" "+edited, 255, "is not a cache file")
	if _, err := os.Stat(edited); err == nil {
		t.Error("ibcacheedit made a cache file of a snapshot")
	}
}
