// Package rates says at which rate each link should run, and reports those that do not.
package rates

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/survey"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// Input is what the rates are judged by.
type Input struct {
	*site.Site
	// Planned returns the rate in Gb/s that a plan has for a port's cable, or 0. It is stated if a person wrote it down,
	// and did not just save what the fabric ran at.
	Planned func(*fabric.Port) (gbps float64, stated bool)
	// ExpectedGbps is the least rate of every link, or 0.
	ExpectedGbps float64
	// Board returns the PSID of a node, or "".
	Board func(*fabric.Node) string
}

// link is a link with what its rate is measured against.
type link struct {
	near      *fabric.Port
	actual    site.Rate
	enabled   offer
	supported offer
	models    models
}

// offer is the best rate that both ends of a link allow.
type offer struct {
	site.Rate
	trunk bool // between switches
}

// models is the devices at the ends of a link. Links between the same models should run alike.
type models struct {
	near, far survey.Model
	trunk     bool
}

// analysis is the links, and what is usual among them.
type analysis struct {
	Input
	links     []link
	byEnabled lists.Censuses[offer, site.Rate]
	byModels  lists.Censuses[models, site.Rate]
	byLeaf    lists.Censuses[*fabric.Node, site.Rate] // of the links to adapters
	cards     cards
}

// Judge reports each slow link, and one note for those that seem to be slow by design.
func Judge(in Input, found func(report.Finding)) {
	a := &analysis{
		Input: in, byEnabled: lists.Censuses[offer, site.Rate]{},
		byModels: lists.Censuses[models, site.Rate]{}, byLeaf: lists.Censuses[*fabric.Node, site.Rate]{},
	}
	for p := range in.Fabric.Links() {
		if site.RateOf(p).Gbps() > 0 && !p.JoinsAggregationNode() && !p.JoinsPlanes() {
			a.add(in.NearEnd(p))
		}
	}
	a.cards = a.countCards()
	var sound []link
	for _, l := range a.links {
		if f := a.fault(l); f != nil {
			found(a.OnCable(l.near, *f))
		} else if !a.stated(l) {
			sound = append(sound, l)
		}
	}
	if f := a.note(sound); f != nil {
		found(*f)
	}
}

func (a *analysis) add(near *fabric.Port) {
	far, here, there := near.Peer, near.Link(), near.Peer.Link()
	l := link{near: near, actual: site.RateOf(near), models: models{survey.ModelOf(near.Node), survey.ModelOf(far.Node), far.Node.IsSwitch()}}
	l.enabled = a.best(l, here.Widths()&there.Widths(), here.Speeds()&there.Speeds())
	l.supported = a.best(l, here.WidthsSupported&there.WidthsSupported, here.SpeedsSupported&there.SpeedsSupported)
	a.links = append(a.links, l)
	if l.oneLane() {
		return // however many there are, they are not the design
	}
	a.byEnabled.Add(l.enabled, l.actual)
	a.byModels.Add(l.models, l.actual)
	if !l.models.trunk {
		a.byLeaf.Add(near.Node, l.actual)
	}
}

func (a *analysis) best(l link, widths mad.WidthMask, speeds mad.SpeedMask) offer {
	best := site.Rate{Width: widths.Best(), Speed: speeds.Best()}
	if best.Width.Lanes() > 4 && l.actual.Width.Lanes() <= 4 {
		best.Width = mad.Width4x // wider takes another kind of cable
	}
	if l.actual.Width == mad.Width1x && l.near.IsPlane() {
		best.Width = mad.Width1x
	}
	if best.Speed == mad.FDR10 && a.Fabric.Unknown.Has(fabric.UnknownFDR10) {
		best.Speed = mad.QDR
	}
	return offer{best, l.models.trunk}
}

// oneLane reports whether the link has a single lane where that is never meant. It is meant on a plane, inside a chassis,
// and at XDR, where a port can be split four ways.
func (l link) oneLane() bool {
	return l.actual.Width == mad.Width1x && l.actual.Speed < mad.XDR && !l.near.IsPlane() && !l.near.Internal()
}

// cableGbps is the rate of the whole cable, with all its planes.
func (l link) cableGbps() float64 {
	if l.actual.Width == mad.Width1x && l.near.IsPlane() {
		return l.actual.Nominal() * float64(max(len(l.near.Planes()), len(l.near.Peer.Planes())))
	}
	return l.actual.Nominal()
}

// stated reports whether the operator has said which rate the link should have.
func (a *analysis) stated(l link) bool {
	_, stated := a.Planned(l.near)
	return stated || a.ExpectedGbps > 0
}

const reseat = "clean and reseat the cable; if the link is still slow, replace the cable"

// fault returns nil if the link runs as it should.
func (a *analysis) fault(l link) *report.Finding {
	planned, stated := a.Planned(l.near)
	switch {
	case l.cableGbps() < planned:
		return a.belowStated(l, planned, "the plan has")
	case l.oneLane():
		return a.onOneLane(l)
	case stated:
		return nil
	case l.cableGbps() < a.ExpectedGbps && !l.near.Internal():
		return a.belowStated(l, a.ExpectedGbps, "--expect asks for")
	}
	f := cmp.Or(a.belowEnabled(l), a.belowOthers(l))
	if f == nil || !a.mayBeHalfRateCard(l) {
		return f
	}
	return a.halfRate(l, f)
}

func (a *analysis) belowStated(l link, gbps float64, who string) *report.Finding {
	f := a.degraded(l, gbps, fmt.Sprintf("but %s %g Gb/s", who, gbps), reseat)
	switch {
	case !a.Listing() && l.supported.Nominal() < gbps && l.actual == l.supported.Rate:
		f.Advice = "one of its ports does not support a higher rate; use another port or adapter, or correct the rate that was asked for"
	case !a.Listing() && l.actual == l.enabled.Rate:
		f.Advice = a.enableAdvice(l, l.supported.Rate)
	case a.mayBeHalfRateCard(l) && !a.cards.knownFullRate(l):
		f.Advice = halfRateAdvice(l)
	}
	return f
}

func (a *analysis) onOneLane(l link) *report.Finding {
	if f := cmp.Or(a.belowEnabled(l), a.belowOthers(l)); f != nil {
		return f
	}
	want := site.Rate{Width: mad.Width4x, Speed: l.actual.Speed}
	return a.slowerThan(l, want, "on one lane of four", a.enableAdvice(l, want))
}

// belowEnabled measures a link against what its ends have enabled, unless most such links agree on less.
func (a *analysis) belowEnabled(l link) *report.Finding {
	want, rates := l.enabled.Rate, a.byEnabled[l.enabled]
	if usual := rates.Commonest(site.Rate.Compare); isMajority(rates, usual) && usual.Gbps() < want.Gbps() {
		want = usual
	}
	if l.actual.Gbps() >= want.Gbps() {
		return nil
	}
	return a.slowerThan(l, want, "though both ends have "+want.String()+" enabled", reseat)
}

func isMajority(rates lists.Census[site.Rate], rate site.Rate) bool {
	return rates[rate] >= 2 && 2*rates[rate] > rates.Total()
}

// belowOthers measures a link against those between the same models. A leaf on which most adapters run slower is taken
// to be built so, unless they have under a quarter of the usual rate.
func (a *analysis) belowOthers(l link) *report.Finding {
	rates, beside := a.byModels[l.models], a.byLeaf[l.near.Node]
	want := rates.Commonest(site.Rate.Compare)
	leafIsBuiltSo := !l.models.trunk && beside[l.actual] >= 3 && isMajority(beside, l.actual) && 4*l.actual.Nominal() >= want.Nominal()
	if l.actual.Gbps() >= want.Gbps() || !rates.Rare(l.actual, want) || leafIsBuiltSo || a.unable(l, want) {
		return nil
	}
	why := fmt.Sprintf("but %s of the same type run at %s", words.Count(rates[want], "link", "links"), want)
	return a.slowerThan(l, want, why, a.enableAdvice(l, want))
}

func within(r site.Rate, widths mad.WidthMask, speeds mad.SpeedMask) bool {
	return widths&mad.WidthMask(r.Width) != 0 && speeds&mad.SpeedMask(r.Speed) != 0
}

// toldEnds returns the ends of a link that have said what they support.
func (a *analysis) toldEnds(l link) []*fabric.Port {
	return lists.Filter(site.Ends(l.near), func(p *fabric.Port) bool { return !a.Listing() && p.Info != nil })
}

// unable reports whether an end says that it cannot run at that rate, as a split port does.
func (a *analysis) unable(l link, want site.Rate) bool {
	return want.Speed != mad.FDR10 && slices.ContainsFunc(a.toldEnds(l), func(p *fabric.Port) bool {
		return !within(want, p.Link().WidthsSupported, p.Link().SpeedsSupported)
	})
}

func (a *analysis) enableAdvice(l link, want site.Rate) string {
	limited := lists.Filter(a.toldEnds(l), func(p *fabric.Port) bool {
		own := p.Link()
		return within(want, own.WidthsSupported, own.SpeedsSupported) && !within(want, own.WidthsEnabled, own.SpeedsEnabled)
	})
	switch len(limited) {
	case 0:
		return "reseat the cable, and check that it and both ports support and are set to " + want.String()
	case 1:
		return fmt.Sprintf("%s supports %s but has it turned off; turn it on with ibportstate", a.Label(limited[0]), want)
	}
	return fmt.Sprintf("both ends support %s but have it turned off; turn it on with ibportstate", want)
}

func (a *analysis) slowerThan(l link, want site.Rate, why, advice string) *report.Finding {
	f := a.degraded(l, want.Nominal(), why, advice)
	f.Measures[0].ExpectedText = new(want.String())
	return f
}

func (a *analysis) degraded(l link, wantGbps float64, why, advice string) *report.Finding {
	m := report.Compared(a.AtPort(l.near), report.QuantityRate, l.actual.Nominal(), wantGbps)
	m.ActualText = new(l.actual.String())
	return &report.Finding{
		Kind: report.LinkDegraded, Severity: report.Warning, Weight: 1 - l.actual.Nominal()/wantGbps,
		Summary: fmt.Sprintf("runs at %s, %s", l.actual, why), Advice: advice, Measures: []report.Measure{m},
	}
}
