package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// The kinds of managersRule.
var (
	NoMaster    = report.Kind{Name: "no_master_sm", Rank: report.RankSubnet + 10, WholeSubnet: true}
	ManyMasters = report.Kind{Name: "several_master_sms", Rank: report.RankSubnet + 20, WholeSubnet: true}
	NoStandby   = report.Kind{Name: "no_standby_sm", Rank: report.RankSymptoms + 96}
)

// managersRule counts the subnet managers.
var managersRule = &rule{
	Topic: report.Topic{Name: "subnet_managers"},
	Needs: []*need{needPortInfo},
	Uses:  []*need{needManagers},
	After: []*rule{cablingRule},
	Kinds: []report.Kind{NoMaster, ManyMasters, NoStandby},
	Run: func(p *pass) {
		masters, last := mastersOf(p.Seen), followersOf(p.Fabric).Commonest(cmp.Compare)
		switch {
		case len(masters) > 1:
			severalMasters(p, masters)
		case len(masters) == 1:
			standby(p, masters[0])
		case last.Unicast() && p.Fabric.PortByLID(last) == nil && len(p.Fabric.Gaps) > 0:
			p.Skip(fmt.Sprintf("the master, at LID %d, is in the part that could not be read", last))
		default:
			noMaster(p, p.Fabric.PortByLID(last))
		}
	},
}

// needManagers asks each port that claims a subnet manager for its state.
var needManagers = &need{Monitor: everyRound, Read: func(r *reader) error {
	managers := map[*fabric.Port]mad.SMInfo{}
	sweep := fabric.NewSweep(r.client, "asking subnet managers", r.scope.Options)
	for _, p := range managerPorts(r.Fabric) {
		sweep.Ask(p.Node, fabric.NewQuestion(p, p.Route(), mad.SMInfo{}, 0, func(info *mad.SMInfo) {
			info.SMKey = 0
			managers[p] = *info
		}))
	}
	gaps, err := sweep.Run(r.ctx)
	masters, gaps := lists.Split(gaps, func(g fabric.Gap) bool { return errors.Is(g.Err, umad.ErrTimeout) && servesAsSA(r, g.Port) })
	for _, g := range masters {
		managers[g.Port] = mad.SMInfo{GUID: g.Port.GUID, State: mad.SMMaster}
	}
	r.Managers = nil
	if r.keep(gaps) {
		r.Managers = managers
	}
	return err
}}

// servesAsSA finds a master that ignores the question for its state.
func servesAsSA(r *reader, p *fabric.Port) bool {
	if sa, err := r.client.SA(); err != nil || sa.LID != p.LID() {
		return false
	}
	record, _ := askSA(r, mad.NodeRecord{LID: p.LID()}, "LID") // no answer means no
	return record != nil
}

func managerPorts(f *fabric.Fabric) []*fabric.Port {
	return lists.Filter(slices.Collect(f.EndPorts()), func(p *fabric.Port) bool { return p.RunsSM() && p.FirstPlane() == p })
}

// followersOf counts the ports that name each LID as that of their master.
func followersOf(f *fabric.Fabric) lists.Census[mad.LID] {
	followers := lists.Census[mad.LID]{}
	for p := range f.EndPorts() {
		if p.Info != nil {
			followers[p.Info.MasterSMLID]++
		}
	}
	return followers
}

// mastersOf takes the managers' own word. Without that, a master is one that other ports name as theirs.
func mastersOf(o *Observations) []*fabric.Port {
	if o.Managers != nil {
		return lists.Filter(managerPorts(o.Fabric), func(p *fabric.Port) bool { return o.Managers[p].State == mad.SMMaster })
	}
	followers := followersOf(o.Fabric)
	return lists.Filter(managerPorts(o.Fabric), func(p *fabric.Port) bool { return followers[p.LID()] > 0 && p.LID().Unicast() })
}

func standby(p *pass, master *fabric.Port) {
	if p.Job != nil || len(p.Fabric.Gaps) > 0 || p.Cabling.CutOff != nil {
		p.NotAsked(NoStandby) // it is no concern of a job, or may be in the part that was not seen
		return
	}
	mayTakeOver := func(port *fabric.Port) bool {
		info, asked := p.Seen.Managers[port]
		return port != master && (!asked || info.State != mad.SMNotActive)
	}
	if !slices.ContainsFunc(managerPorts(p.Fabric), mayTakeOver) {
		p.Report(report.Finding{
			Kind: NoStandby, Subject: p.Label(master), Ports: p.Ports(master),
			Summary: "there is no standby subnet manager to take over if this one stops",
			Advice:  "start a second one on another host or switch, unless something else would restart it",
		})
	}
}

func severalMasters(p *pass, masters []*fabric.Port) {
	f := report.Finding{
		Kind: ManyMasters, Severity: report.Error, Subject: words.Series(lists.Map(masters, p.Label)), Ports: p.Ports(masters...),
		Summary: fmt.Sprintf("%d subnet managers act as master, and undo each other's work", len(masters)),
		Advice:  "stop all except one; they agree on one master only if they share the SM_Key and can reach each other",
	}
	followers := followersOf(p.Fabric)
	for _, port := range masters {
		line := fmt.Sprintf("%s (LID %d) is the master of %s", p.Label(port), port.LID(), words.Count(followers[port.LID()], "port", "ports"))
		if info, ok := p.Seen.Managers[port]; ok {
			line += fmt.Sprintf(", and has priority %d", info.Priority)
		}
		f.Evidence = append(f.Evidence, line)
	}
	p.Report(f)
}

// noMaster takes nil for last if the port that most others follow is not there.
func noMaster(p *pass, last *fabric.Port) {
	candidates := managerPorts(p.Fabric)
	f := report.Finding{
		Kind: NoMaster, Severity: report.Error, Subject: "the subnet", Ports: p.Ports(candidates...),
		Summary: "no subnet manager is master, so new links are not set up, and routes do not avoid links that fail",
		Advice:  "start a subnet manager, such as opensm; if one is running, read its log",
	}
	if last == nil {
		f.Cause = report.Cause{Finding: p.Cabling.CutOff, Evidence: []string{"the subnet manager is on the other side"}, Separate: true}
	}
	for _, port := range candidates {
		state := "does not answer"
		if info, ok := p.Seen.Managers[port]; ok {
			state = "is in the state " + info.State.String()
		} else if p.Seen.Managers == nil {
			state = "is not the master of any port"
		}
		f.Evidence = append(f.Evidence, "the one on "+p.Label(port)+" "+state)
	}
	if last != nil && !last.RunsSM() {
		f.Ports = append(f.Ports, p.Ports(last)...)
		f.Evidence = append(f.Evidence, "the last one ran on "+p.Label(last))
	}
	if waiting := len(stuckPorts(p.Fabric)); waiting > 0 {
		f.Evidence = append(f.Evidence, words.Count(waiting, "link waits", "links wait")+" to be set up")
	}
	p.Report(f)
}
