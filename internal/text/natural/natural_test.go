package natural

import (
	"cmp"
	"testing"
)

func TestOrder(t *testing.T) {
	sorted := []string{"", "2", "10", "a", "a01", "a1", "a1b", "a2", "a10", "a99999999999999999999999", "b", "mlx5_2", "mlx5_10"}
	for i, a := range sorted {
		for j, b := range sorted {
			if got := Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%q, %q) is %d", a, b, got)
			}
		}
	}
}
