//go:build lab

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// bareIndexes has, for each register, the requests that hold nothing but its index. They are in hex, from the start
// of the register and without trailing zeros. Latched flags, PDDR's page 9, are not among them.
var bareIndexes = map[string]string{
	"9020": ``, "9021": ``, "900a": ``, "900d": ``, "9001": ``, "9007": ``, "9003": `0.`,
	"500a": `00..`, "5002": `00..`, "503e": `00..`,
	"5008": `00..00(16|12|23)`,
	"5031": `00..(000020000003|00000000000[16])?`,
}

// registerReads fails for any request in the vendor class but a bare read, and counts the reads by address.
func registerReads(l *labtest.Lab) (reads map[string]int) {
	reads = map[string]int{}
	for _, r := range l.Trace() {
		isVersion := r.Attribute == "0017" && r.Payload == ""
		if r.Method == "02" || strings.HasPrefix(r.Attribute, "ff5") {
			l.T.Fatalf("sent %+v", r)
		}
		if r.Class != "0a" || isVersion {
			continue
		}
		index, known := bareIndexes[strings.TrimPrefix(r.Modifier, "0000")]
		if index != "" {
			index = strings.Repeat("00", 12) + index
		}
		bare, _ := regexp.MatchString("^"+index+"$", r.Payload)
		if r.Attribute != "0051" || r.Method != "01" || !known || !bare || r.Held > 4 {
			l.T.Fatalf("sent %+v", r)
		}
		reads[r.To]++
	}
	return reads
}

// Two full leaves of 36 ports have optics in every port, and their ports are the last that a search can find.
func TestLabPhysicalRequests(t *testing.T) {
	const hosts, portsOfALeaf = 36, 36
	options := labtest.Options{Wire: "-service 1ms -registers " + labtest.Path(t, "lab/sound.regs"), Flags: []string{"--fattree", "-hosts 36 -radix 36"}}
	labtest.Run(t, options, func(l *labtest.Lab) {
		if r := l.Expect("check --interval 100ms -t 5000", 0, "healthy"); strings.Contains(r.Stdout, "physical") {
			t.Errorf("not all was read:\n%s", r.Stdout)
		}
		reads := registerReads(l)
		adapters := 0
		for to, count := range reads {
			if count <= 6 {
				adapters++
			}
			if count > 6*portsOfALeaf {
				t.Errorf("%d reads at %s", count, to)
			}
		}
		if adapters != hosts {
			t.Errorf("%d nodes took at most 6 reads: %v", adapters, reads)
		}

		l.Expect("check --interval 100ms --no-physical", 0, "physical layer: it was not asked for")
		if reads := registerReads(l); len(reads) > 0 {
			t.Errorf("--no-physical read %v", reads)
		}

		l.Expect("snapshot --interval 100ms -t 5000 $SCRATCH/sound.ibsnap", 0)
		registerReads(l)
		if r := l.Expect("check --from $SCRATCH/sound.ibsnap", 0, "healthy"); strings.Contains(r.Stdout, "physical") {
			t.Errorf("not all was captured:\n%s", r.Stdout)
		}
		l.Expect("snapshot --from $SCRATCH/sound.ibsnap --anonymize $SCRATCH/anonymous.ibsnap", 0)
		serials := `tail -c +21 $SCRATCH/%s.ibsnap | gunzip | grep -aqE 'MT2117FT|MT2301[XP]'`
		if l.Shell(strings.Replace(serials, "%s", "sound", 1)).Status != 0 || l.Shell(strings.Replace(serials, "%s", "anonymous", 1)).Status != 1 {
			t.Error("the serial numbers are not in the snapshot alone")
		}
	})
}
