package local

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/internal/hosttest"
)

func TestGroupsCoverComputeAndStorage(t *testing.T) {
	const both = "4x400,2x200"
	storage := func(h *hosttest.Host) {
		for i, name := range []string{"mlx5_8", "mlx5_9"} {
			addAdapter(h, name, 8+i).Set(name, "board_id=storage", "ports/1/rate=200 Gb/sec (4X HDR)")
		}
	}
	ethernet := func(h *hosttest.Host) {
		for i := range 2 {
			addRoCE(h, i).Set(fmt.Sprint("roce", i), "ports/1/rate=200 Gb/sec (4X HDR)")
		}
	}
	state := func(device, text string) func(*hosttest.Host) { return setOn(device, "ports/1/state="+text) }
	slow := setOn("mlx5_1", "ports/1/rate=200 Gb/sec (2X NDR)")
	oneModel := all(setOn("mlx5_8", "board_id=MT_0000000838"), setOn("mlx5_9", "board_id=MT_0000000838"))
	fast := all(storage, setOn("mlx5_8", "ports/1/rate=400 Gb/sec (4X NDR)"), setOn("mlx5_9", "ports/1/rate=400 Gb/sec (4X NDR)"))
	play(t, map[string]scene{
		"fast storage, sound":    {expect: "4x400", before: fast, want: "6/6"},
		"hides no dead port":     {expect: "4x400", before: all(fast, state("mlx5_1", "1: DOWN")), want: "error local_port_down mlx5_1[1]; 5/6"},
		"nor a slow one":         {expect: both, before: all(fast, slow), want: "warning link_degraded mlx5_1[1]; 5/6"},
		"an empty second port":   {expect: "4x400", before: all(fast, state("mlx5_1", "1: DOWN"), setOn("mlx5_1", "sys_image_guid=0000:0000:0000:0100")), want: "5/5"},
		"sound":                  {expect: both, before: storage, want: "6/6"},
		"in any order":           {expect: "2x200,4x400", before: storage, want: "6/6"},
		"any rate for the rest":  {expect: "2,4x400", before: storage, want: "6/6"},
		"no port serves twice":   {expect: both, want: "error missing_adapter this host; 4/6"},
		"fast ports will do":     {expect: "2x400,2x200", want: "4/4"},
		"storage is down":        {expect: both, before: all(storage, state("mlx5_9", "1: DOWN")), want: "error local_port_down mlx5_9[1]; 5/6"},
		"storage is slow":        {expect: both, before: all(storage, setOn("mlx5_8", "ports/1/rate=100 Gb/sec (2X HDR)")), want: "warning link_degraded mlx5_8[1]; 5/6"},
		"compute is slow":        {expect: both, before: all(storage, slow), want: "warning link_degraded mlx5_1[1]; 5/6"},
		"and all are one model":  {expect: both, before: all(storage, oneModel, slow), want: "warning link_degraded mlx5_1[1]; 5/6"},
		"one of each is down":    {expect: both, before: all(storage, state("mlx5_9", "1: DOWN"), state("mlx5_0", "1: DOWN")), want: "error local_port_down mlx5_0[1]; error local_port_down mlx5_9[1]; 4/6"},
		"compute is gone":        {expect: "5x400,2x200", before: storage, want: "error missing_adapter this host; 6/7"},
		"storage on RoCE":        {expect: both, before: ethernet, want: "6/6"},
		"which was not meant":    {expect: both + ":ib", before: ethernet, want: "error missing_adapter this host; 4/6"},
		"RoCE hides no dead one": {expect: both, before: all(storage, ethernet, state("mlx5_9", "1: DOWN")), want: "error local_port_down mlx5_9[1]; 5/6"},
		"both link layers":       {expect: both + ",2x200:roce", before: all(storage, ethernet), want: "8/8"},
	})
}

func TestWrongExpectationsAreRefused(t *testing.T) {
	for _, text := range []string{"", "8x400,", ",8", "8x400;2x200", "8x400:eth", "8,0x200", strings.Repeat("1,", 16) + "1"} {
		if e, err := ParseExpectation(text); err == nil {
			t.Errorf("%q is read as %v", text, e)
		}
	}
}
