package fabric

import (
	"context"
	"errors"
	"sync"

	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Options are common to all sweeps. The zero value is right for most.
type Options struct {
	// Window pins the number of SMPs in flight. By default it starts at 8, grows to 16 and shrinks on loss.
	Window int
	// Progress, if set, is called many times a second, on the goroutine of the sweep.
	Progress func(Progress)
	// Observe, if set, is told how each question to a known node ended, before the question itself is.
	Observe func(n *Node, q Question, reply umad.Reply, err error)
	// Deaf, if set, tells the ports that cannot answer by LID, as a limited member of the default partition cannot
	// answer another. Questions about them are dropped without a gap, except those of subnet management and to the SA.
	Deaf func(*Port) bool
	// Turn, if set, lets sweeps on several goroutines share a graph. Each caller holds it, and a sweep releases it
	// only while it waits for answers. Each sweep has its own windows.
	Turn sync.Locker
}

// Progress is how far a sweep has come. On a recording its numbers may be estimates.
type Progress struct {
	Task  string // such as "discovering"
	Done  int    // requests that have ended
	Known int    // requests known so far; answers may lead to more
}

// Question is a request to a node of the graph.
type Question struct {
	Port    *Port // the port that it is about, if any
	Request umad.Request
	// Answer receives a successful reply, and may ask further questions. Its error becomes a gap.
	Answer func(umad.Reply) error
	// Refused, if set, is called in place of recording a gap when the node answers with a failure status,
	// as it does for an attribute that it lacks.
	Refused func()
}

// Sweep puts any questions to the nodes of a graph, within the windows that all sweeps keep to. It is
// not safe for concurrent use.
type Sweep struct {
	engine  *sweep.Engine
	observe func(*Node, Question, umad.Reply, error)
	deaf    func(*Port) bool
	agents  map[agentKey]*sweep.Agent
	gaps    []Gap
	lastGap map[*sweep.Agent]int // the index of its latest timeout
	spare   []*asked             // those that have ended, to be used again
}

type agentKey struct {
	node *Node
	smp  bool
}

// NewSweep returns a sweep with no questions. task names it in progress reports.
func NewSweep(client *umad.Client, task string, options Options) *Sweep {
	s := &Sweep{
		engine: sweep.New(client, options.Window), observe: options.Observe, deaf: options.Deaf,
		agents: map[agentKey]*sweep.Agent{}, lastGap: map[*sweep.Agent]int{},
	}
	s.engine.Turn, s.engine.Linger = options.Turn, client.Recorded()
	if options.Progress != nil {
		s.engine.Progress = func(done, known int) { options.Progress(Progress{task, done, known}) }
	}
	return s
}

// Ask queues a question for n.
func (s *Sweep) Ask(n *Node, q Question) {
	s.AskEach(n, q.Request.Kind.Class, 1, func(int) Question { return q })
}

// AskEach queues count questions of one class for n. It calls question for each only when its turn
// comes, so that a long queue takes no memory.
func (s *Sweep) AskEach(n *Node, class mad.Class, count int, question func(i int) Question) {
	if count > 0 && s.isDeaf(class, question) {
		return
	}
	agent := s.agent(n, class)
	agent.AskEach(count, func(i int) sweep.Job {
		a := s.newAsked()
		a.Question, a.node, a.agent = question(i), n, agent
		return sweep.Job{Request: a.Request, Done: a.done}
	})
}

// asked is a question in flight.
type asked struct {
	Question
	node  *Node
	agent *sweep.Agent
	done  func(umad.Reply, error)
}

func (s *Sweep) newAsked() *asked {
	if last := len(s.spare) - 1; last >= 0 {
		a := s.spare[last]
		s.spare = s.spare[:last]
		return a
	}
	a := new(asked)
	a.done = func(reply umad.Reply, err error) {
		if s.observe != nil {
			s.observe(a.node, a.Question, reply, err)
		}
		if err == nil {
			err = a.Answer(reply)
		}
		if err != nil {
			s.failed(a.agent, a.node, a.Question, err)
		}
		s.spare = append(s.spare, a)
	}
	return a
}

// isDeaf goes by the first question of a series, since all are for one agent.
func (s *Sweep) isDeaf(class mad.Class, question func(i int) Question) bool {
	if s.deaf == nil || class.SMP() || class == mad.ClassSA {
		return false
	}
	p := question(0).Port
	return p != nil && s.deaf(p)
}

func (s *Sweep) agent(n *Node, class mad.Class) *sweep.Agent {
	key := agentKey{n, class.SMP()}
	if n != nil {
		s.engine.Expect(n.loss)
	}
	agent := s.agents[key]
	switch {
	case agent != nil:
		return agent
	case key.smp:
		agent = s.engine.SubnetAgent()
	default:
		agent = s.engine.GeneralAgent()
	}
	s.agents[key] = agent
	return agent
}

func (s *Sweep) failed(agent *sweep.Agent, n *Node, q Question, err error) {
	var status *umad.StatusError
	switch {
	case q.Refused != nil && errors.As(err, &status):
		q.Refused()
		return
	case errors.Is(err, sweep.ErrSkipped):
		s.gaps[s.lastGap[agent]].Skipped++ // an agent is given up only after a timeout
		return
	case errors.Is(err, umad.ErrTimeout):
		s.lastGap[agent] = len(s.gaps)
	}
	gap := gapOf(q.Request, err)
	gap.Node, gap.Port = n, q.Port
	s.gaps = append(s.gaps, gap)
}

func gapOf(r umad.Request, err error) Gap {
	return Gap{To: r.To, Attribute: r.Name, Kind: r.Kind, Modifier: r.Modifier, Err: err}
}

// Run asks all questions, and returns what could not be read. It fails only if ctx ends or the local
// adapter does. A sweep runs once.
func (s *Sweep) Run(ctx context.Context) ([]Gap, error) {
	if err := s.engine.Run(ctx); err != nil {
		return nil, err
	}
	arrangeGaps(s.gaps)
	return s.gaps, nil
}

// NewQuestion returns a question that gets an attribute and passes it to keep. Like [umad.Query], it sends the
// fields of ask, such as a PortSelect.
func NewQuestion[T mad.Attribute](about *Port, to umad.Address, ask T, modifier uint32, keep func(*T)) Question {
	return Question{Port: about, Request: umad.NewRequest(to, ask, modifier), Answer: func(reply umad.Reply) error {
		value := new(T)
		if err := mad.Unmarshal(reply.Data, value); err != nil {
			return err
		}
		keep(value)
		return nil
	}}
}
