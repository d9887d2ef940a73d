package format

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"sync"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Viewer is a value that appears in JSON as another. JSONView must return the same type every time,
// and must work on the zero value.
type Viewer interface {
	JSONView() any
}

// Flags is an unsigned integer that appears in JSON as a capability mask does.
type Flags interface {
	// BitNames gives the name of each bit by its number, and "" for one that has none.
	BitNames() []string
}

// Problem is how an error appears in JSON.
type Problem struct {
	// Kind is a stable name for the cause, such as "timeout". The manual's page docs/json.md lists the kinds.
	Kind string
	// Message says what went wrong, for people.
	Message string
	// Advice is the next step, for people, or nil if there is none.
	Advice *string
}

// ProblemOf describes err, which is not nil.
func ProblemOf(err error) Problem {
	advice := fault.AdviceOf(err)
	return Problem{Kind: string(fault.KindOf(err)), Message: err.Error(), Advice: when(advice != "", advice)}
}

type (
	counterView struct {
		// Value is the count. A data counter counts words of 4 bytes, or on Omni-Path flits of 8 bytes.
		Value uint64
		// Saturated is true if the counter has stopped at its largest value, so the real count may be higher.
		Saturated bool
		// Bytes is the count in bytes. Only data counters have it, and it can exceed 64 bits.
		Bytes json.Number `json:",omitempty"`
	}
	maskView struct {
		// Value is the whole mask, in hex.
		Value string
		// Names lists the bits that are set.
		Names []string
	}
	serviceView struct {
		// Value is the service ID, in hex.
		Value string
		// PortSpace is the port space, such as "TCP", or nil unless the ID belongs to the RDMA connection manager.
		PortSpace *mad.PortSpace
		// Port is the port in that space, such as 4420, or nil unless the ID belongs to the RDMA connection manager.
		Port *uint16
	}
	// quantity is a number, or the text "unknown(CODE)".
	quantity string
)

func viewCounter(c mad.Counter) *counterView {
	view := counterView{Value: c.Value, Saturated: c.Saturated()}
	if unit := c.UnitBytes(); unit != 0 {
		view.Bytes = json.Number(new(big.Int).Mul(new(big.Int).SetUint64(c.Value), new(big.Int).SetUint64(unit)).String())
	}
	return when(!c.Unsupported, view)
}

func viewQuantity[T int | float64](code uint8, value T) *quantity {
	if value == 0 {
		return when(code != 0, quantity(unknown(code)))
	}
	return when(true, quantity(fmt.Sprint(value)))
}

func viewFlags(v reflect.Value) reflect.Value {
	names := bitNames(v.Uint(), v.Interface().(Flags).BitNames())
	return reflect.ValueOf(maskView{fmt.Sprintf("0x%0*x", v.Type().Bits()/4, v.Uint()), names})
}

func viewService(id mad.ServiceID) serviceView {
	space, port, ok := id.Port()
	return serviceView{id.String(), when(ok, space), when(ok, port)}
}

func viewSpeed(s mad.Speed) *string { return when(s != 0, s.String()) }

func when[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return &value
}

type viewFunc func(reflect.Value) reflect.Value

func addView[T, V any](views map[reflect.Type]viewFunc, view func(T) V) {
	views[reflect.TypeFor[T]()] = func(v reflect.Value) reflect.Value { return reflect.ValueOf(view(v.Interface().(T))) }
}

var builtinViews = sync.OnceValue(func() map[reflect.Type]viewFunc {
	v := map[reflect.Type]viewFunc{}
	addView(v, viewCounter)
	addView(v, viewSpeed)
	addView(v, viewService)
	addView(v, Widths)
	addView(v, Speeds)
	addView(v, time.Duration.Seconds)
	addView(v, func(t time.Time) *string { return when(!t.IsZero(), t.UTC().Format(time.RFC3339Nano)) })
	addView(v, func(w mad.Width) *string { return when(w != 0, w.String()) })
	addView(v, func(s mad.BaseSpeed) *string { return viewSpeed(s.Speed()) })
	addView(v, func(s mad.ExtSpeed) *string { return viewSpeed(s.Speed()) })
	addView(v, func(s mad.Ext2Speed) *string { return viewSpeed(s.Speed()) })
	addView(v, func(m mad.BaseSpeedMask) []string { return Speeds(m.Speeds()) })
	addView(v, func(m mad.ExtSpeedMask) []string { return Speeds(m.Speeds()) })
	addView(v, func(m mad.Ext2SpeedMask) []string { return Speeds(m.Speeds()) })
	addView(v, func(m mad.MTU) *quantity { return viewQuantity(uint8(m), m.Bytes()) })
	addView(v, func(n mad.VLs) *quantity { return viewQuantity(uint8(n), n.Count()) })
	addView(v, func(r mad.Rate) *quantity { return viewQuantity(uint8(r), r.Gbps()) })
	addView(v, func(m mad.CapMask) maskView { return maskView{fmt.Sprintf("0x%08x", uint32(m)), Capabilities(m)} })
	addView(v, func(m mad.CapMask2) maskView { return maskView{fmt.Sprintf("0x%04x", uint16(m)), Capabilities2(m)} })
	return v
})

func viewOf(t reflect.Type) viewFunc {
	if t.Implements(reflect.TypeFor[Viewer]()) {
		return func(v reflect.Value) reflect.Value { return reflect.ValueOf(v.Interface().(Viewer).JSONView()) }
	}
	if t.Implements(reflect.TypeFor[Flags]()) {
		return viewFlags
	}
	return builtinViews()[t]
}
