package watch_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/survey/watch"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func sourceOf(tree *fabrictest.Tree) watch.Source {
	return watch.Source{Open: tree.Open, Discover: func(ctx context.Context, c *umad.Client) (*fabric.Fabric, error) {
		return fabric.Discover(ctx, c, fabric.DiscoverOptions{})
	}}
}

// stepper returns a function that runs one round, so that a test can change the fabric between two.
func stepper(t *testing.T, source watch.Source, schedule watch.Schedule) func() *watch.Round {
	t.Helper()
	next, stop := iter.Pull(watch.Rounds(t.Context(), source, schedule))
	t.Cleanup(stop)
	return func() *watch.Round {
		round, ok := next()
		if !ok {
			t.Fatal("the rounds ended")
		}
		return round
	}
}

var never = watch.Schedule{Rediscover: time.Hour, Soonest: time.Hour}

func TestStoredSamplesKeepTheirTimes(t *testing.T) {
	source := sourceOf(fabrictest.FatTree(fabrictest.Options{Samples: 3}))
	source.Recorded = true
	rounds := slices.Collect(watch.Rounds(t.Context(), source, watch.Schedule{Interval: time.Hour, Rediscover: 1}))
	if len(rounds) != 3 || rounds[0].Changes() != nil || rounds[2].Rediscovered {
		t.Fatalf("got %d rounds: %+v", len(rounds), rounds)
	}
	changes := rounds[2].Changes()
	if len(changes) != len(rounds[2].Ports) {
		t.Fatalf("%d of %d ports have rates", len(changes), len(rounds[2].Ports))
	}
	if c := changes[0]; c.Elapsed() != fabrictest.Interval || c.Rises()[0].Rate != 4e9 {
		t.Errorf("got %v in %v", c.Rises()[0], c.Elapsed())
	}
}

func TestOutlivesTheAdapter(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
	source := sourceOf(tree)
	var client *umad.Client
	var missing error
	source.Open = func() (*umad.Client, error) {
		if missing != nil {
			return nil, missing
		}
		client = tree.Client(t)
		return client, nil
	}
	step := stepper(t, source, never)
	first := step()
	missing = umad.ErrNoAdapter
	_ = client.Close()
	if round := step(); !errors.Is(round.Err, umad.ErrNoAdapter) {
		t.Fatalf("without an adapter: %+v", round)
	}
	missing = nil
	if round := step(); round.Err != nil || !round.Rediscovered || round.Earlier != first.Reading {
		t.Errorf("with it back: %+v", round)
	}
}

func TestLocalPortDownIsAnError(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
	step := stepper(t, sourceOf(tree), never)
	step()
	tree.Unplug(tree.Fabric.Start)
	if round := step(); !errors.Is(round.Err, umad.ErrPortDown) {
		t.Errorf("got %+v", round)
	}
}

func TestFollowsLIDsAtOnce(t *testing.T) {
	for name, change := range map[string]func(*fabrictest.Tree){
		"failover": func(tree *fabrictest.Tree) { tree.Fabric.Start.Info.MasterSMLID = 2 },
		"swap": func(tree *fabrictest.Tree) {
			a, b := tree.Hosts[2].Port(1).Info, tree.Hosts[7].Port(1).Info
			a.LID, b.LID = b.LID, a.LID
			tree.Fabric.Index()
			fabrictest.Route(tree.Fabric)
		},
	} {
		tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
		tree.Count(tree.Hosts[7].Port(1), 0, func(c *mad.PortCountersExtended) { c.PortRcvData *= 2 })
		step := stepper(t, sourceOf(tree), never)
		if !step().Rediscovered || step().Rediscovered {
			t.Fatal("only the first round should discover a quiet fabric")
		}
		change(tree)
		round := step()
		if !round.Rediscovered || len(round.Changes()) != len(round.Ports) {
			t.Fatalf("%s: %+v", name, round)
		}
		for _, c := range round.Changes() {
			if *c.Earlier.Extended != *c.Later.Extended {
				t.Errorf("%s: %s got another port's counters", name, c.Later.Port)
			}
		}
	}
}

func TestTroubleBringsDiscoveryForward(t *testing.T) {
	for name, change := range map[string]func(*fabrictest.Tree){
		"silence": func(tree *fabrictest.Tree) { tree.Silence(tree.Hosts[5]) },
		"flap": func(tree *fabrictest.Tree) {
			tree.Count(tree.Leaves[0].Port(5), 0, func(c *mad.PortCountersExtended) { c.LinkDownedCounter++ })
		},
	} {
		tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
		step := stepper(t, sourceOf(tree), watch.Schedule{Rediscover: time.Hour, Soonest: 1})
		step()
		if step().Rediscovered {
			t.Fatal("a quiet fabric was discovered again")
		}
		change(tree)
		if step().Rediscovered || !step().Rediscovered {
			t.Errorf("%s: the round after it should discover", name)
		}
	}
}
