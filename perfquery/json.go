package perfquery

import "ibkit/format"

type riseView struct {
	Delta          uint64
	PerSecond      float64  // in the unit of Delta
	BytesPerSecond *float64 `json:",omitempty"`
	Reset          bool
	Saturated      bool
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

// JSONView implements [format.Viewer], so that the counters have the names of their keys.
func (c Cleared) JSONView() any {
	type view Cleared
	keys := make([]string, len(c.Counters))
	for i, name := range c.Counters {
		keys[i] = format.Key(name)
	}
	c.Counters = keys
	return view(c)
}
