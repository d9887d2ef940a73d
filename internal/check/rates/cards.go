package rates

import (
	"cmp"
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// An HDR100 or NDR200 card runs its top speed on two lanes, and the speed before it on four. So it says that it supports
// both four lanes and the top speed, though it cannot combine them. Only its PSID tells it from a full-rate card on a
// cable that has lost two lanes.

// cards is what is known of the adapters that may be such cards.
type cards struct {
	site  *site.Site
	board func(*fabric.Node) string
	// These count the widths of the adapters at each speed, by PSID and by host.
	byBoard, byHost lists.Censuses[group, mad.Width]
}

type group struct {
	name  string
	speed mad.Speed
}

func (a *analysis) countCards() cards {
	c := cards{site: a.Site, board: a.Board, byBoard: lists.Censuses[group, mad.Width]{}, byHost: lists.Censuses[group, mad.Width]{}}
	for _, l := range a.links {
		if !l.models.trunk {
			c.byBoard.Add(c.boardOf(l), l.actual.Width)
			c.byHost.Add(c.hostOf(l), l.actual.Width)
		}
	}
	return c
}

func (c cards) boardOf(l link) group { return group{c.board(l.near.Peer.Node), l.actual.Speed} }

func (c cards) hostOf(l link) group {
	n := l.near.Peer.Node
	return group{cmp.Or(c.site.BoxOf(n).Host, n.GUID().String()), l.actual.Speed}
}

// knownFullRate reports whether another card with the same PSID runs this speed on four lanes.
func (c cards) knownFullRate(l link) bool {
	return c.boardOf(l).name != "" && c.byBoard[c.boardOf(l)][mad.Width4x] > 0
}

// seemsHalfRate reports whether the card is more likely to be of that kind than its cable to be bad. Without a PSID, that
// is so if all of its host's cards run like it, or several others do.
func (c cards) seemsHalfRate(l link) bool {
	const several = 4
	if c.boardOf(l).name != "" {
		return !c.knownFullRate(l)
	}
	ofHost := c.byHost[c.hostOf(l)]
	wholeHost := ofHost[mad.Width2x] >= 2 && ofHost[mad.Width4x] == 0
	return wholeHost || c.byBoard[c.boardOf(l)][mad.Width2x] >= several
}

// mayBeHalfRateCard reports whether the link leads to an adapter, and runs the best speed of its ends on two lanes.
func (a *analysis) mayBeHalfRateCard(l link) bool {
	topSpeed := l.actual.Speed >= mad.HDR && (a.Listing() || l.actual.Speed == l.enabled.Speed)
	return !l.models.trunk && l.actual.Width == mad.Width2x && topSpeed
}

// halfRate returns what is left of a finding on a link that may lead to such a card.
func (a *analysis) halfRate(l link, f *report.Finding) *report.Finding {
	switch {
	case a.cards.knownFullRate(l):
		f.Evidence = []string{"other cards with its PSID, " + a.cards.boardOf(l).name + ", use four lanes"}
		return f
	case a.cards.seemsHalfRate(l) || a.ExpectedGbps > 0 || isMajority(a.byLeaf[l.near.Node], l.actual):
		return nil
	}
	f.Advice = halfRateAdvice(l)
	return f
}

func cardName(l link) string { return fmt.Sprintf("%s%g", l.actual.Speed, l.actual.Nominal()) }

func halfRateAdvice(l link) string {
	return "if this is an " + cardName(l) +
		" card or a split cable, this is not a fault, and you can state its rate with --expect or in a plan; otherwise reseat the cable"
}
