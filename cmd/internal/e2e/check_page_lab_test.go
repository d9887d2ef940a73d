//go:build lab

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

// browser is a page in Chromium, driven over its debugging pipe.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
}

func openPage(t *testing.T, path string) *browser {
	t.Helper()
	theirIn, ourOut, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ourIn, theirOut, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	cmd := exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--window-size=1500,900", "--user-data-dir="+t.TempDir())
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	cmd.Stderr, cmd.WaitDelay = io.Discard, 30*time.Second // so Wait also waits for its children, which write to the folder
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; lab/setup installs it", err)
	}
	_, _ = theirIn.Close(), theirOut.Close()
	t.Cleanup(func() {
		_ = ourOut.Close() // which ends it
		_, _ = cmd.Wait(), ourIn.Close()
		cancel()
	})
	b := &browser{t: t, to: ourOut, from: bufio.NewReader(ourIn)}
	var page struct{ TargetID, SessionID string }
	b.call("Target.createTarget", fmt.Sprintf(`{"url":%q}`, "file://"+path), &page)
	b.call("Target.attachToTarget", fmt.Sprintf(`{"targetId":%q,"flatten":true}`, page.TargetID), &page)
	b.session = fmt.Sprintf(`"sessionId":%q,`, page.SessionID)
	for b.eval(`location.protocol + document.readyState`) != "file:complete" {
		time.Sleep(50 * time.Millisecond)
	}
	return b
}

func (b *browser) call(method, params string, result any) {
	b.t.Helper()
	b.calls++
	fmt.Fprintf(b.to, `{"id":%d,%s"method":%q,"params":%s}`+"\x00", b.calls, b.session, method, params)
	for {
		message, err := b.from.ReadBytes(0)
		if err != nil {
			b.t.Fatalf("%s: %v", method, err)
		}
		reply := struct {
			ID     int
			Result any
		}{Result: result}
		if json.Unmarshal(message[:len(message)-1], &reply) == nil && reply.ID == b.calls {
			return
		}
	}
}

func (b *browser) eval(script string) string {
	b.t.Helper()
	var reply struct {
		Result struct{ Value, Description string }
	}
	const prelude = `var all = s => [...document.querySelectorAll(s)]; `
	b.call("Runtime.evaluate", fmt.Sprintf(`{"expression":%q}`, prelude+"String("+script+")"), &reply)
	return reply.Result.Value + reply.Result.Description
}

func (b *browser) want(script, value string) {
	b.t.Helper()
	if got := b.eval(script); got != value {
		b.t.Errorf("%s is %q, want %q", script, got, value)
	}
}

func TestLabCheckPageInABrowser(t *testing.T) {
	const hostile = `</title></svg><img src=x onerror="document.title='x'"><script>`
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 4400, Radix: 40, Samples: 2})
	sick := tree.Hosts[4321]
	for _, description := range []*mad.Text{sick.Description, sick.Port(1).Peer.Node.Description} {
		*description = mad.Text{}
		copy(description[:], hostile)
	}
	sick.Port(1).Info.PortState, sick.Port(1).Peer.Info.PortState = mad.PortInit, mad.PortInit
	path := filepath.Join(t.TempDir(), "page.html")
	if result := labtest.InProcess(tree, "check --html "+path); result.Status != 1 {
		t.Fatalf("%+v", result)
	}
	b := openPage(t, path)

	b.want(`[all("img").length, all("script").length, performance.getEntriesByType("resource").length]`, "0,1,0")
	// The second article is the note that no subnet manager stands by. The two nodes share the hostile name.
	b.want(`[all("article").length, all(".slot").length, all(".box").length]`, fmt.Sprintf("2,4400,%d", len(tree.Fabric.Switches())))
	b.want(`all("h2")[0].textContent.slice(9).split("[")[0]`, hostile+" "+sick.Port(1).Peer.Node.GUID().String())
	b.want(`all(".slot.error title").map(e => e.textContent)`, hostile+" "+sick.GUID().String()+"\non port 2")

	// Each name is legible and inside its box, no box covers another, and nothing is off to the side.
	b.want(`all("g").filter(g => { const box = g.children[0].getBoundingClientRect(), name = g.children[1].getBoundingClientRect();
		return name.height < 10 || name.left < box.left || name.right > box.right }).length`, "0")
	b.want(`(r => r.filter((a, i) => r.slice(0, i).some(b => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length)(
		all(".box").map(e => e.getBoundingClientRect()))`, "0")
	b.want(`all("html, #map, #report").some(e => e.scrollWidth > e.clientWidth)`, "false")

	const inView = `(r => r.top > 0 && r.bottom < innerHeight)(all(":target")[0].getBoundingClientRect())`
	b.want(`[all("article a")[0].click(), all(":target")[0].classList.contains("error"), `+inView+`]`, ",true,true")
	b.want(`all(".badge").map(a => a.getAttribute("href"))`, "#f1")
	b.want(`(all("#find")[0].value = "NODE000", all("#find")[0].dispatchEvent(new Event("input")), all(".found").length)`, "9")
	b.want(`(all(".slot")[0].dispatchEvent(new Event("pointerover", {bubbles: true})), all(".peer").length)`, "20")
	b.want(`(all("#fit")[0].click(), all("#picture")[0].getBoundingClientRect().height < innerHeight)`, "true")
}
