//go:build lab

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"ibkit/cmd/internal/labtest"
)

// resourceObject is a resource as either tool gives it in JSON.
type resourceObject map[string]any

// resourceKeys pairs, for each kind, the keys of iproute2 with ours.
var resourceKeys = map[string][][2]string{
	"qp":    {{"lqpn", "number"}, {"type", "type"}, {"state", "state"}, {"rqpn", "remote_number"}, {"pdn", "pd"}},
	"cm_id": {{"cm-idn", "number"}, {"ps", "port_space"}, {"state", "state"}, {"lqpn", "qp"}, {"src-addr", "source"}, {"dst-addr", "destination"}},
	"cq":    {{"cqn", "number"}, {"cqe", "entries"}, {"users", "users"}},
	"mr":    {{"mrn", "number"}, {"mrlen", "bytes"}, {"pdn", "pd"}},
	"pd":    {{"pdn", "number"}, {"users", "users"}},
}

// resourcesOfRping compares with iproute2 while rping holds a connection, and asks without privilege.
func resourcesOfRping(l *labtest.Lab) {
	// The client is stopped once it is connected, so that nothing changes between the two lists.
	l.Must(`ref rping -s -P -a 192.0.2.1 -p 7471 >/dev/null 2>&1 & echo $! >$SCRATCH/rping.pid
		ref rping -s -a 2001:db8::1 -p 7472 >/dev/null 2>&1 & echo $! >>$SCRATCH/rping.pid
		for try in $(seq 100); do [ $(rdma res show cm_id | grep -c LISTEN) = 2 ] && break; sleep 0.2; done
		ref rping -c -v -a 192.0.2.1 -p 7471 >$SCRATCH/pings 2>&1 & echo $! >>$SCRATCH/rping.pid
		for try in $(seq 100); do [ -s $SCRATCH/pings ] && kill -STOP $! && exit; sleep 0.2; done; false`)
	defer l.Must("kill -KILL $(cat $SCRATCH/rping.pid)")
	var ours struct {
		Owners []struct {
			PID     any
			Name    string
			Devices []map[string]any
		}
	}
	decodeResources(l, l.Must(nobody+"resources --json"), &ours)
	for kind, keys := range resourceKeys {
		var got, want []string
		for _, owner := range ours.Owners {
			for _, device := range owner.Devices {
				for _, item := range device[kind+"s"].([]any) {
					got = append(got, fmt.Sprintln(device["device"], owner.PID, owner.Name, resourceObject(item.(map[string]any)).values(keys, 1)))
				}
			}
		}
		var theirs []resourceObject
		decodeResources(l, l.Must("rdma -j res show "+kind), &theirs)
		for _, item := range theirs {
			want = append(want, fmt.Sprintln(item["ifname"], processOf(l, item["pid"]), strings.Trim(fmt.Sprint(item["comm"]), "[]"), item.values(keys, 0)))
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) || !strings.Contains(strings.Join(got, ""), "rping") {
			l.T.Errorf("resources %s:\n%s\nwant:\n%s", kind, got, want)
		}
	}
	l.Expect("resources cm_id -C a_rxe", 0, "TCP LISTEN, 192.0.2.1:7471", "[2001:db8::1]:7472", "-> 192.0.2.1:7471")
	if inside := l.Must("unshare --pid --fork ibkit resources --summary"); strings.Contains(inside, "rping") || !strings.Contains(inside, "(unknown process)") {
		l.T.Errorf("in a PID namespace:\n%s", inside)
	}
}

// processOf maps the thread that iproute2 shows to its process.
func processOf(l *labtest.Lab, thread any) any {
	if thread == nil {
		return nil
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%v/status", thread))
	if err != nil {
		l.T.Fatal(err)
	}
	words := strings.Fields(string(status))
	return words[slices.Index(words, "Tgid:")+1]
}

func (o resourceObject) values(keys [][2]string, side int) []string {
	var values []string
	for _, pair := range keys {
		value := fmt.Sprint(o[pair[side]])
		if endpoint, ok := o[pair[side]].(map[string]any); ok {
			value = fmt.Sprint(endpoint["address"], ":", endpoint["port"])
		}
		values = append(values, strings.NewReplacer("[", "", "]", "").Replace(value))
	}
	return values
}

func decodeResources(l *labtest.Lab, text string, target any) {
	l.T.Helper()
	if err := json.Unmarshal([]byte(text), target); err != nil {
		l.T.Fatalf("%v in:\n%s", err, text)
	}
}
