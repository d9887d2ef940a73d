package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/hosttest"
)

// The host is cabled to nothing, so whatever succeeds here has sent no MAD.
func TestCheckLocalHostsAndPage(t *testing.T) {
	host := hosttest.New().Adapter("mlx5_0", 0x100, 1).Adapter("mlx5_1", 0x200, 1).Set("mlx5_1/ports/1", "rate=200 Gb/sec (2X NDR)").
		CleanCounters("mlx5_0/ports/1")
	page, state := filepath.Join(t.TempDir(), "page.html"), filepath.Join(t.TempDir(), "state.json")
	for _, c := range []struct {
		args   string
		status int
		text   string
	}{
		{"--local --expect 2x400 --interval 1ms", 1, "mlx5_1[1]: runs at 2x NDR (200 Gb/s), expected 400 Gb/s"},
		{"--local --expect 2x400 --interval 1ms --json", 1, `"fitness": "bad"`},
		{"--local -C mlx5_0 --interval 1ms", 0, "1 of 1 port good"},
		{"--local -C mlx5_1", 3, "counters: sysfs has none for mlx5_1[1]"},
		{"--local -C mlx5_7", 3, "this machine has mlx5_0, mlx5_1"},
		{"--local -P 2", 3, "no adapter has a port 2"},
		{"--local --expect 8x", 2, "write 8x400"},
		{"--local --expect 1x400,1x200 --interval 1ms", 3, "1 of 2 ports good; no fault found"},
		{"--local -C mlx5_0 --state " + state, 0, "no sample from this boot"},
		{"--local -C mlx5_0 --state " + state, 0, "watched"},
		{"--local -C mlx5_0 --state " + filepath.Dir(state), 0, "warning: earlier runs are not judged"},
		{"--local --demo --state " + state, 2, "cannot be used with"},
		{"--state " + state, 2, "needs --local"},
		{"--demo --expect 8x400,2x200", 2, "only --local takes"},
		{"--local --hosts a", 2, "cannot be used with"},
		{"--expect fast", 2, "write 400 or NDR"},
		{"--demo --expect NDR", 1, "--expect asks for 400 Gb/s"},
		{"--demo --hosts gpu[1-", 2, "--hosts"},
		{"--demo --hosts gpu041", 1, "1 error;"},
		{"--demo --hosts gpu[022-023]", 1, "on the paths of 2 of 2 adapter pairs"},
		{"--demo --html " + filepath.Join(page, "below"), 2, "--html"},
		{"--demo --html " + page, 1, "silent_node"},
	} {
		if r := labtest.InProcess(host, "check "+c.args); r.Status != c.status || !strings.Contains(r.Stdout+r.Stderr, c.text) {
			t.Errorf("%s: want status %d and %q, got %+v", c.args, c.status, c.text, r)
		}
	}
	if text, err := os.ReadFile(page); err != nil || !strings.Contains(string(text), `class="slot silent error"`) {
		t.Errorf("the page does not mark the silent host: %v", err)
	}
}

func TestThePageOfAJobDoesNotCallOtherLinksHealthy(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	fromFile(t, "check --demo --hosts gpu[022-023] --html "+page, 1)
	if text, err := os.ReadFile(page); err != nil || !strings.Contains(string(text), "Only the faults on their paths are shown") {
		t.Errorf("the key does not say what the picture leaves out: %v", err)
	}
}
