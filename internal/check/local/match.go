package local

import (
	"cmp"
	"slices"

	"ibkit/internal/lists"
	"ibkit/umad/sysfs"
)

// team is a group of an expectation, and the ports that stand for it.
type team struct {
	Group
	infiniBand bool
	ports      []*Port
	surplus    int // of those ports: good ones that it does not need
}

func (t *team) admits(p *Port) bool { return p.infiniBand() == t.infiniBand }

func (t *team) accepts(p *Port) bool { return t.admits(p) && t.metBy(p) }

func (t *team) lacking() int { return max(t.Ports-len(t.ports), 0) }

func (t *team) take(ports []*Port) {
	for _, p := range ports {
		p.team = t
	}
	t.ports = append(t.ports, ports...)
}

// match gives each port to one group at most. The groups first share out their own models or the ports that meet
// them, and those that are still short then take the ports to blame.
func (e Expectation) match(ports []*Port) []*team {
	teams := e.teams(ports)
	free := func(test func(*Port) bool) []*Port {
		return lists.Filter(ports, func(p *Port) bool { return p.team == nil && test(p) })
	}
	for _, t := range teams {
		if own := t.ownModel(free(t.admits), ports); own != nil {
			t.take(own)
			continue
		}
		sound := likeliestFirst(free(t.accepts), ports)
		t.take(sound[:min(len(sound), t.Ports)])
	}
	for _, t := range teams {
		suspects := t.suspects(free(t.admits))
		if len(teams) > 1 { // the rest may be another group's
			suspects = suspects[:min(len(suspects), t.lacking())]
		}
		t.take(suspects)
	}
	for _, t := range teams { // a job would use these too
		surplus := free(t.accepts)
		t.surplus = len(surplus)
		t.take(surplus)
	}
	return teams
}

// ownModel returns the ports that t was surely written for, or nil: the model that meets it best has exactly that many
// ports, and most of them meet it. A storage port of another model then cannot stand in for one that fails.
func (t *team) ownModel(free, all []*Port) []*Port {
	cabled := lists.Filter(free, func(p *Port) bool { return !p.spareAmong(all) })
	models, byModel := lists.GroupBy(cabled, func(p *Port) string { return p.adapter.model })
	var own []*Port
	most := t.Ports / 2
	for _, model := range models {
		if good := lists.Count(byModel[model], t.metBy); good > most {
			own, most = byModel[model], good
		}
	}
	if len(own) != t.Ports {
		return nil
	}
	return own
}

// teams settles the link layer of each group. One that names none is InfiniBand, unless the host has no InfiniBand
// port, not even a dead one, beyond those that the other groups need.
func (e Expectation) teams(ports []*Port) []*team {
	left := lists.Count(ports, (*Port).infiniBand)
	teams := lists.Map(e.Groups, func(g Group) *team { return &team{Group: g} })
	named, others := lists.Split(teams, func(t *team) bool { return t.LinkLayer != nil })
	for _, t := range slices.Concat(named, others) {
		if t.LinkLayer != nil {
			t.infiniBand = *t.LinkLayer == sysfs.InfiniBand
		} else {
			t.infiniBand = left > 0
		}
		if t.infiniBand {
			left -= t.Ports
		}
	}
	return teams
}

// likeliestFirst puts last the models that an earlier group has, since such a port is more likely one of that group
// that runs slow. Otherwise the commonest kind of link comes first.
func likeliestFirst(candidates, all []*Port) []*Port {
	taken := lists.Census[string]{}
	for _, p := range all {
		if p.team != nil {
			taken[p.adapter.model]++
		}
	}
	kindOf := func(p *Port) string { return p.adapter.model + *cmp.Or(p.Link, new("")) }
	kinds := lists.CensusOf(lists.Map(candidates, kindOf))
	slices.SortStableFunc(candidates, func(a, b *Port) int {
		return cmp.Or(cmp.Compare(taken[a.adapter.model], taken[b.adapter.model]), cmp.Compare(kinds[kindOf(b)], kinds[kindOf(a)]))
	})
	return candidates
}

// suspects returns the ports to blame for what t lacks, the likeliest first. A host may have further ports, for
// storage or unused, so it goes no further than it must: first the models of the good ones that have or had a link,
// then the rest of those models, then all.
func (t *team) suspects(free []*Port) (suspects []*Port) {
	models := lists.Set(lists.Map(t.ports, func(p *Port) string { return p.adapter.model }))
	for _, isSuspect := range []func(*Port) bool{
		func(p *Port) bool { return models[p.adapter.model] && p.used() },
		func(p *Port) bool { return models[p.adapter.model] },
		func(*Port) bool { return true },
	} {
		if len(suspects) >= t.lacking() {
			break
		}
		var more []*Port
		more, free = lists.Split(free, isSuspect)
		used, unused := lists.Split(more, (*Port).used)
		suspects = slices.Concat(suspects, used, unused)
	}
	return suspects
}
