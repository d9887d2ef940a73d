package check

import (
	"cmp"
	"fmt"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/umad/mad"
)

// rate is the width and speed of a link.
type rate struct {
	width mad.Width
	speed mad.Speed
}

func (r rate) String() string { return format.Link(r.width, r.speed) }
func (r rate) gbps() float64  { return mad.Link{Width: r.width, Speed: r.speed}.DataGbps() }

// nominal is the rate in Gb/s that the link is listed under, as in sysfs.
func (r rate) nominal() float64 { return mad.Link{Width: r.width, Speed: r.speed}.NominalGbps() }

func compareRates(a, b rate) int {
	return cmp.Or(cmp.Compare(a.gbps(), b.gbps()), cmp.Compare(a.speed, b.speed))
}

func rateOf(p *fabric.Port) rate {
	link := p.Link()
	if link.DataGbps() == 0 && p.Peer != nil {
		link = p.Peer.Link()
	}
	return rate{link.Width, link.Speed}
}

// model is a make of chip.
type model struct {
	vendor uint32
	device uint16
}

func modelOf(n *fabric.Node) model { return model{n.Info.VendorID, n.Info.DeviceID} }

// ratedLink is a link with what its rate is measured against.
type ratedLink struct {
	near   *fabric.Port
	actual rate
	offer  offer
	like   like
}

// offer is the best rate that both ends of a link have enabled.
type offer struct {
	rate
	trunk bool // between switches
}

// like is what links that should run alike have in common.
type like struct {
	models [2]model
	trunk  bool
}

// rateNorms is what is usual in a fabric.
type rateNorms struct {
	byOffer censuses[offer, rate]
	byLike  censuses[like, rate]
	byLeaf  censuses[*fabric.Node, rate] // of the links to adapters
}

func (j *judge) ratedLinks() (links []ratedLink) {
	for a := range j.Fabric.Links() {
		a = j.nearEnd(a)
		actual, b := rateOf(a), a.Peer
		if actual.gbps() == 0 || internal(a) {
			continue
		}
		trunk, x, y := b.Node.IsSwitch(), a.Link(), b.Link()
		best := rate{(x.Widths() & y.Widths()).Best(), (x.Speeds() & y.Speeds()).Best()}
		if best.width.Lanes() > 4 && actual.width.Lanes() <= 4 {
			best.width = mad.Width4x // wider takes another kind of cable
		}
		if best.speed == mad.FDR10 && j.Fabric.Unknown.Has(fabric.UnknownFDR10) {
			best.speed = mad.QDR
		}
		links = append(links, ratedLink{a, actual, offer{best, trunk}, like{[2]model{modelOf(a.Node), modelOf(b.Node)}, trunk}})
	}
	return links
}

func (j *judge) degradedLinks() {
	links := j.ratedLinks()
	norms := rateNorms{censuses[offer, rate]{}, censuses[like, rate]{}, censuses[*fabric.Node, rate]{}}
	for _, l := range links {
		norms.byOffer.add(l.offer, l.actual)
		norms.byLike.add(l.like, l.actual)
		if !l.like.trunk {
			norms.byLeaf.add(l.near.Node, l.actual)
		}
	}
	for _, l := range links {
		if want, ok := norms.belowOffer(l); ok {
			j.degraded(l, want, "though both ends have "+want.String()+" enabled",
				"clean and reseat the cable; if it trains no better, replace it")
		} else if want, ok := norms.belowLike(l); ok && !j.unable(l, want) {
			j.degraded(l, want, fmt.Sprintf("where %s like it run at %s", count(norms.byLike[l.like][want], "link", "links"), want), j.rateAdvice(l, want))
		}
	}
}

// belowOffer measures a link against what its ends have enabled, unless most links with that offer agree on less.
func (n rateNorms) belowOffer(l ratedLink) (want rate, below bool) {
	want, rates := l.offer.rate, n.byOffer[l.offer]
	if usual := rates.commonest(compareRates); rates[usual] >= 2 && 2*rates[usual] > rates.total() && usual.gbps() < want.gbps() {
		want = usual
	}
	return want, l.actual.gbps() < want.gbps()
}

// belowLike measures a link against those between the same models. A leaf on which most adapters run slower is
// taken to be built so.
func (n rateNorms) belowLike(l ratedLink) (want rate, below bool) {
	rates := n.byLike[l.like]
	want = rates.commonest(compareRates)
	if beside := n.byLeaf[l.near.Node]; !l.like.trunk && beside[l.actual] >= 3 && 2*beside[l.actual] > beside.total() {
		return want, false
	}
	return want, l.actual.gbps() < want.gbps() && rates.rare(l.actual, want)
}

func (r rate) within(widths mad.WidthMask, speeds mad.SpeedMask) bool {
	return widths&mad.WidthMask(r.width) != 0 && speeds&mad.SpeedMask(r.speed) != 0
}

// unable reports whether an end says that it cannot run at that rate, as an HDR100 adapter or a split port does.
func (j *judge) unable(l ratedLink, want rate) bool {
	for _, p := range ends(l.near) {
		if link := p.Link(); !j.listing() && p.Info != nil && want.speed != mad.FDR10 && !want.within(link.WidthsSupported, link.SpeedsSupported) {
			return true
		}
	}
	return false
}

func (j *judge) rateAdvice(l ratedLink, want rate) string {
	limited := filtered(ends(l.near), func(p *fabric.Port) bool {
		link := p.Link()
		return !j.listing() && p.Info != nil && want.within(link.WidthsSupported, link.SpeedsSupported) && !want.within(link.WidthsEnabled, link.SpeedsEnabled)
	})
	switch len(limited) {
	case 0:
		return "reseat the cable, and check that it and both ports are rated and set for " + want.String()
	case 1:
		return fmt.Sprintf("%s supports %s but has it turned off; ibportstate turns it on", j.label(limited[0]), want)
	}
	return fmt.Sprintf("both ends support %s but have it turned off; ibportstate turns it on", want)
}

func (j *judge) degraded(l ratedLink, want rate, why, advice string) {
	m := compared(j.atPort(l.near), quantityRate, l.actual.nominal(), want.nominal())
	m.ActualText, m.ExpectedText = new(l.actual.String()), new(want.String())
	j.addOnCable(l.near, Finding{
		Kind: LinkDegraded, Severity: Warning, Weight: 1 - l.actual.gbps()/want.gbps(), Advice: advice,
		Summary: fmt.Sprintf("runs at %s, %s", l.actual, why), Measures: []Measure{m},
	})
}
