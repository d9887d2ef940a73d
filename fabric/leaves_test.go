package fabric_test

import "testing"

func TestStrayHostsDoNotUpsetTheTiers(t *testing.T) {
	const (
		bare  = "l1-s1,s2,s3,s4 l2-s1,s2,s3,s4 l3-s1,s2,s3,s4 l4-s1,s2,s3 l5-s1,s2,s3 l6-s1,s2,s3,s4 "
		three = "l1-h1,h2,s1,s2 l2-h3,h4,s1,s2 l3-h5,h6,s3,s4 l4-h7,h8,s3,s4 c1-s1,s3 c2-s1,s3 c3-s2,s4 c4-s2,s4 "
	)
	for name, text := range map[string]string{
		"as many on a spine as on a leaf":   bare + "l1-h1 l2-h2 s4-h3",
		"one leaf with hosts":               bare + "l1-h1,h2 s4-h3",
		"more on two spines than on a leaf": bare + "l1-h1 l2-h2,h3 l3-h4,h5 l4-h6,h7 s1-h8,h9 s2-ha,hb",
		"on a spine of three tiers":         three + "s3-hx,hy",
		"on a core":                         three + "c2-hx",
		"a pod with one host":               three + "s5-c1,c2 s6-c3,c4 l8-s5,s6,hx l9-s5,s6",
	} {
		f, _ := sketch(text)
		tiers := f.Tiers()
		for _, n := range f.Switches() {
			if got := tiers.Of(n); got.String()[0] != n.Name()[0] {
				t.Errorf("%s: %s is taken for a %s", name, n.Name(), got)
			}
		}
	}
}
