package check

import (
	"crypto/sha256"
	"encoding/base64"
	"regexp"
	"strings"
	"testing"

	"ibkit/internal/check/page"
	"ibkit/internal/check/picture"
	"ibkit/internal/fabrictest"
	"ibkit/internal/names/namemap"
)

func pageOf(o *Observations, options Options) string {
	var text strings.Builder
	WritePage(&text, Judge(o, options), o, options)
	return text.String()
}

func TestThePolicyAllowsTheScript(t *testing.T) {
	sum := sha256.Sum256([]byte(picture.Script))
	if want := "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"; !strings.Contains(page.Policy, want) {
		t.Errorf("page.Policy must hold %s", want)
	}
}

func TestEveryLinkInAPageHasItsTarget(t *testing.T) {
	link, links := regexp.MustCompile(`href="#([^"]*)"`), 0
	for seed := range uint64(200) {
		f := fabrictest.Random(seed)
		for a := range f.Links() {
			if a.Info != nil && a.Peer.Info != nil && a.Number%3 == 1 {
				holdInInit(a)
			}
		}
		page := pageOf(&Observations{Fabric: f}, Options{})
		for _, m := range link.FindAllStringSubmatch(page, -1) {
			if links++; strings.Count(page, ` id="`+m[1]+`"`) != 1 {
				t.Fatalf("seed %d: #%s has no single target", seed, m[1])
			}
		}
	}
	if links == 0 {
		t.Error("no page had a link")
	}
}

// A name may change the text of a page, but none of its elements or attributes.
func FuzzNamesStayTextInAPage(f *testing.F) {
	for _, name := range []string{"</title><script>alert(1)</script>", `" onload="x`, "<!--", "]]>&lt;\x00\x1b\xff", strings.Repeat("<é", 40)} {
		f.Add(name)
	}
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 5})
	holdInInit(tree.Leaves[0].Port(1), tree.Leaves[1].Port(5))
	markup := func(name string) string {
		names := namemap.Map{}
		for _, n := range tree.Fabric.Nodes {
			names[n.GUID()] = name
		}
		page := pageOf(&Observations{Fabric: tree.Fabric, Routed: true}, Options{Names: names})
		page = regexp.MustCompile(`<span class=word>([^<]*)</span>`).ReplaceAllString(page, "$1")
		return strings.Join(regexp.MustCompile(`</?\w*|[>"']`).FindAllString(page, -1), "")
	}
	want := markup("plain")
	f.Fuzz(func(t *testing.T, name string) {
		if markup(name) != want {
			t.Errorf("%q changed the markup", name)
		}
	})
}
