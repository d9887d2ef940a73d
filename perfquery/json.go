package perfquery

import "ibkit/format"

type riseView struct {
	// Delta is how much the counter rose, in the counter's own unit.
	Delta uint64
	// PerSecond is the increase per second, in the counter's own unit.
	PerSecond float64
	// BytesPerSecond is the increase in bytes per second. Only data counters have it.
	BytesPerSecond *float64 `json:",omitempty"`
	// Reset is true if the counter was cleared in the interval, so that the increase and the rates are lower bounds.
	Reset bool
	// Saturated is true if the counter has stopped at its largest value, so that the increase and the rates are lower bounds.
	Saturated bool
}

// JSONView implements [format.Viewer]: an object with a key for each counter, null where nothing is known.
func (list Rises) JSONView() any {
	views := make(map[string]*riseView, len(list))
	for _, r := range list {
		view := &riseView{Delta: r.Value, PerSecond: r.Rate, Reset: r.Reset, Saturated: r.Saturated}
		switch {
		case r.Unknown:
			view = nil
		case r.Counter.UnitBytes() != 0:
			view.PerSecond, view.BytesPerSecond = r.Rate/float64(r.Counter.UnitBytes()), &r.Rate
		}
		views[format.Key(r.Counter.Name)] = view
	}
	return views
}

// clearedView is Cleared without its methods.
type clearedView Cleared

// JSONView implements [format.Viewer], so that the counters have the names of their keys.
func (c Cleared) JSONView() any {
	keys := make([]string, len(c.Counters))
	for i, name := range c.Counters {
		keys[i] = format.Key(name)
	}
	c.Counters = keys
	return clearedView(c)
}
