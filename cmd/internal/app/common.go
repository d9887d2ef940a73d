package app

import (
	"math"
	"slices"
	"strings"
	"time"

	"ibkit/internal/names/resolve"
	"ibkit/umad/mad"
)

// CommonLetters are the common options of infiniband-diags; see commonOptions.
const CommonLetters = "zCPDLGtsKyYevd"

// CommonBut returns CommonLetters without the given ones.
func CommonBut(letters string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(letters, r) {
			return -1
		}
		return r
	}, CommonLetters)
}

func (e *Env) commonOptions() []Option {
	return []Option{
		{Name: "config", Short: 'z', Arg: "FILE", Set: e.readConfig, Help: "read settings from FILE, after /" + configPath},
		{Name: "Ca", Short: 'C', Arg: "NAME", Set: e.choosesPort(Text(&e.Config.Device)), Help: "use this local adapter"},
		{Name: "Port", Short: 'P', Arg: "N", Set: e.choosesPort(Number(&e.Config.Port)), Help: "use this local port"},
		{Name: "Direct", Short: 'D', Set: Assign(&e.Addressing, resolve.ByPath), Help: "the address is a directed route, such as 0,1,13"},
		{Name: "Lid", Short: 'L', Set: Assign(&e.Addressing, resolve.ByLID), Help: "the address is a LID or a node's name (the default)"},
		{Name: "Guid", Short: 'G', Set: Assign(&e.Addressing, resolve.ByGUID), Help: "the address is a port's GUID"},
		{
			Name: "timeout", Short: 't', Arg: "MS", Set: Parsed(&e.Config.Timeout, parseMilliseconds),
			Help: "wait this many milliseconds for each answer (default 1000)",
		},
		{
			Name: "sm_port", Short: 's', Arg: "LID", Set: Parsed(&e.Config.SM, mad.ParseLID),
			Help: "ask the subnet administrator at this LID",
		},
		{Name: "show_keys", Short: 'K', Set: Flag(&e.ShowKeys), Help: "show keys instead of hiding them"},
		{
			Name: "m_key", Short: 'y', Arg: "KEY", Set: e.setMKey,
			Help: "send this M_Key; give a word such as ask to type it on the terminal",
		},
		{
			Name: "pkey-idx", Short: 'Y', Arg: "N", Set: Given(&e.Config.PKeyIndex, Between[uint16](0, math.MaxUint16)),
			Help: "send with this index of the P_Key table (default: the index of the default partition)",
		},
		{Name: "errors", Short: 'e', Set: Flag(&e.showErrors), Help: "report each failed attempt, not only the last"},
		{Name: "verbose", Short: 'v', Set: Count(&e.Verbose), Help: "show more detail; may be repeated"},
		{Name: "debug", Short: 'd', Set: Count(&e.Debug), Help: "report each request on standard error"},
	}
}

func parseMilliseconds(text string) (time.Duration, error) {
	ms, err := Between[uint32](1, math.MaxInt32)(text)
	return time.Duration(ms) * time.Millisecond, err
}

// AllOptions returns every option of the command: its own, then those that it shares with others.
func (c *Command) AllOptions() []Option { return new(Env).options(c) }

// options is AllOptions, with the shared ones storing into e.
func (e *Env) options(c *Command) []Option {
	options := slices.Clone(c.Options)
	add := func(wanted bool, o Option) {
		if !wanted || slices.ContainsFunc(options, func(own Option) bool { return own.Name == o.Name }) {
			return
		}
		if slices.ContainsFunc(options, func(own Option) bool { return own.Short == o.Short }) {
			o.Short = 0
		}
		options = append(options, o)
	}
	add(c.Is(Names) || strings.ContainsAny(c.Common, "LG"), Option{
		Name: "node-name-map", Arg: "FILE", Extra: !c.Is(Names), Set: Text(&e.nameMapFile),
		Help: "name nodes from FILE (default /" + nameMapPath + ")",
	})
	for _, o := range e.commonOptions() {
		add(strings.IndexByte(c.Common, o.Short) >= 0, o)
	}
	add(strings.Contains(c.Common, "C"), e.keysOption())
	for _, o := range e.sweepOptions(c) {
		add(c.Is(Sweeps), o)
	}
	for _, o := range e.sourceOptions() {
		add(c.Is(Reads), o)
	}
	add(c.Is(Writes), Option{Name: "dry-run", Extra: true, Set: Flag(&e.DryRun), Help: "show what would change, and change nothing"})
	add(c.Is(Writes), Option{Name: "force", Extra: true, Set: Flag(&e.Force), Help: "make a change that would be refused as unsafe"})
	add(c.Is(Records), e.forceOption())
	add(c.Is(Tabular), Option{Name: "table", Extra: true, Set: Flag(&e.Table), Help: "print a table, a row for each result"})
	add(true, Option{Name: "json", Extra: true, Set: Flag(&e.JSON), Help: "print the result, or the failure, as JSON"})
	add(true, Option{Name: "help", Short: 'h', Set: Flag(&e.help), Help: "show this help"})
	add(true, Option{Name: "version", Short: 'V', Extra: c.Common == "", Set: Flag(&e.version), Help: "show the version"})
	return options
}
