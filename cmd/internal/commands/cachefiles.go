package commands

import (
	"context"
	"slices"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/cachediff"
	"ibkit/internal/classic/nodeview"
	"ibkit/internal/fault"
	"ibkit/internal/offline/source"
	"ibkit/umad/mad"
)

// cacheFiles holds the options for cache files that ibnetdiscover and iblinkinfo share.
type cacheFiles struct {
	load, diff string
	checks     cachediff.Checks
	types      []mad.NodeType
}

// diffKey is a word of --diffcheck. It turns on a check, or the comparison of a type of node.
type diffKey struct {
	word   string
	check  cachediff.Checks
	ofType mad.NodeType
}

func (c *cacheFiles) options(keys []diffKey, defaults string) []app.Option {
	words := make([]string, len(keys))
	for i, key := range keys {
		words[i] = key.word
	}
	known := strings.Join(words, ",")
	setChecks := func(list string) error {
		c.checks, c.types = 0, nil
		for word := range strings.FieldsFuncSeq(strings.ToLower(list), func(r rune) bool { return r == ',' }) {
			i := slices.Index(words, word)
			if i < 0 {
				return app.Usagef("%q is not one of %s", word, known)
			}
			c.checks, c.types = c.checks|keys[i].check, append(c.types, keys[i].ofType)
		}
		return nil
	}
	_ = setChecks(defaults) // they are among the keys
	return []app.Option{
		{Name: "load-cache", Arg: "FILE", Set: app.Text(&c.load), Help: "read this cache file or snapshot instead of the fabric"},
		{Name: "diff", Arg: "FILE", Set: app.Text(&c.diff), Help: "show only what has changed since this cache file or snapshot was made"},
		{Name: "diffcheck", Arg: "KEYS", Set: setChecks, Help: "what --diff compares; choose from " + known + " (default " + defaults + ")"},
	}
}

// baseline starts the comparison that --diff asks for, or returns nil if it was not given.
func (c *cacheFiles) baseline(ctx context.Context, env *app.Env) (*cachediff.Diff, error) {
	if c.diff == "" {
		return nil, nil
	}
	if env.Table {
		return nil, app.Usagef("--diff and --table cannot be used together")
	}
	f, err := loadCache(ctx, env, c.diff)
	if err != nil {
		return nil, err
	}
	return &cachediff.Diff{Old: nodeview.New(f, env.Names()), Checks: c.checks}, nil
}

// current returns the file of --load-cache, or else the fabric itself.
func (c *cacheFiles) current(ctx context.Context, env *app.Env, scope fabric.DiscoverOptions) (*fabric.Fabric, error) {
	if c.load != "" {
		return loadCache(ctx, env, c.load)
	}
	return env.Discover(ctx, scope)
}

// loadCache reads the file of an option that rdma-core has for cache files. A snapshot holds all that those do.
func loadCache(ctx context.Context, env *app.Env, path string) (*fabric.Fabric, error) {
	file, err := source.Load(path)
	if err != nil {
		return nil, err
	}
	if file.Unknown().Has(fabric.UnknownSettings) {
		return nil, fault.New(fault.BadInput, "%s is a listing, which does not have the port states that a cache file has", path).
			Advise("make a cache file with 'ibnetdiscover --cache FILE'; --from and 'ibkit diff' take listings")
	}
	return file.Graph(ctx, env.SkipFDR10)
}
