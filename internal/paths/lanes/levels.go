package lanes

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/attr/inquiry"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/survey"
	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

const (
	// sampledPaths is how many paths from the local port are asked for singly, if the SA does not give them all at once.
	sampledPaths = 32
	// maxSinglePaths is the most paths that the SA is asked for singly.
	maxSinglePaths = 1 << 14
)

// pathKey is the LIDs of a sender and a receiver.
type pathKey [2]mad.LID

func keyOf(pair paths.Pair) pathKey { return pathKey{pair.From.LID(), pair.LID} }

func endOf(p *fabric.Port, lid mad.LID) inquiry.End {
	return inquiry.End{GID: survey.GIDOf(p), LID: lid}
}

// readLocalLevels learns which levels are in use from the paths of the local port, which are one query.
func (r *reader) readLocalLevels(ctx context.Context) error {
	local := r.fabric.Start.Base()
	if !local.LID().Unicast() {
		r.options.NoSA = true
		return nil
	}
	var pairs []paths.Pair
	for _, to := range r.ends {
		if !local.SharesAddress(to) && r.options.Partitions.MayTalk(local, to) {
			pairs = append(pairs, paths.Pair{From: local, To: to, LID: to.LID()})
		}
	}
	if err := r.readPathTables(ctx, pairs); err != nil || !r.noTables {
		return err
	}
	return r.readSinglePaths(ctx, lists.Spread(pairs, sampledPaths))
}

func (r *reader) hasLevel(pair paths.Pair) bool {
	_, known := r.levels[keyOf(pair)]
	return known
}

// unknown returns the pairs whose level is not known yet.
func (r *reader) unknown(pairs []paths.Pair) []paths.Pair {
	return lists.Filter(pairs, func(pair paths.Pair) bool { return !r.hasLevel(pair) })
}

func (r *reader) learn(key pathKey, level mad.SL) {
	r.levels[key] = level
	r.InUse = r.InUse.With(level)
}

// readPathTables asks for all the paths of each sender, one sender at a time, for as long as the SA gives them whole.
func (r *reader) readPathTables(ctx context.Context, pairs []paths.Pair) error {
	senders, bySender := lists.GroupBy(r.unknown(pairs), func(pair paths.Pair) *fabric.Port { return pair.From })
	for _, from := range senders {
		if r.noTables {
			break
		}
		most := slices.MaxFunc(bySender[from], func(a, b paths.Pair) int { return rank(a) - rank(b) })
		request := inquiry.AskPaths(endOf(from, from.LID()), rank(most))
		// Unless packets are being lost, a second attempt would only add to the SA's load.
		request.Attempts, request.Timeout = sweep.Attempts(r.fabric.Loss), 2*r.client.Timeout()
		r.noTables = true
		_, err := r.askSA(ctx, 1, func(int) fabric.Question {
			return fabric.Question{Port: from, Request: request, Answer: func(reply umad.Reply) error {
				return r.keepTable(reply, bySender[from])
			}}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rank tells which of its receiver's LIDs a pair has, from 1.
func rank(pair paths.Pair) int { return int(pair.LID-pair.To.LID()) + 1 }

func (r *reader) keepTable(reply umad.Reply, wanted []paths.Pair) error {
	rows, err := reply.Rows(mad.Size(mad.PathRecord{}))
	if err != nil || reply.Cut {
		return err
	}
	r.noTables = false
	isWanted := lists.Set(lists.Map(wanted, keyOf))
	for _, row := range rows {
		path, err := mad.Decode[mad.PathRecord](row)
		if err != nil {
			return err
		}
		if key := (pathKey{path.SLID, path.DLID}); isWanted[key] {
			r.learn(key, path.SL)
		}
	}
	r.Denied = r.Denied || !lists.All(wanted, r.hasLevel)
	return nil
}

// readSinglePaths asks for one path at a time, which an SA allows to everyone.
func (r *reader) readSinglePaths(ctx context.Context, pairs []paths.Pair) error {
	pairs = r.unknown(pairs)
	if len(pairs) > maxSinglePaths {
		return nil
	}
	gaps, err := r.askSA(ctx, len(pairs), func(i int) fabric.Question {
		pair := pairs[i]
		request := inquiry.AskPath(endOf(pair.From, pair.From.LID()), endOf(pair.To, pair.LID))
		q := survey.RecordQuestion(pair.From, request, func(path mad.PathRecord) { r.learn(keyOf(pair), path.SL) })
		q.Refused = func() { r.Denied = true }
		return q
	})
	if slices.ContainsFunc(gaps, func(gap fabric.Gap) bool { return gap.Skipped > 0 }) {
		r.options.NoSA = true
	}
	return err
}

func (r *reader) askSA(ctx context.Context, count int, question func(int) fabric.Question) ([]fabric.Gap, error) {
	if r.options.NoSA || count == 0 {
		return nil, nil
	}
	return survey.AskSA(ctx, r.client, r.fabric, "reading service levels", r.options.Options, count, question)
}
