package hostaddr

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"127.0.0.1:9315": "127.0.0.1:9315", "localhost:0": "127.0.0.1:0", ":80": "[::]:80", "[::1]:65535": "[::1]:65535",
		"[::ffff:127.0.0.1]:1": "127.0.0.1:1",
		"":                     "", "9315": "", "localhost": "", ":65536": "", ":-1": "", ":http": "", "[fe80::1%ib0]:1": "", "no.such.invalid:1": "",
	} {
		if got, err := Parse(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

const hosts = "# 192.0.2.9 sim\n2001:db8::1 sim six\nnonsense sim\n192.0.2.1\tsim.example SIM # other\n"

func TestFind(t *testing.T) {
	for name, want := range map[string]string{"sim": "192.0.2.1", "six": "2001:db8::1", "other": "invalid IP"} {
		if got := find(hosts, name).String(); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("[::1]:80")
	f.Add(hosts)
	f.Fuzz(func(t *testing.T, text string) {
		find(text, "sim")
		if got, err := Parse(text); err == nil {
			if again, _ := Parse(got.String()); again != got {
				t.Errorf("%v became %v", got, again)
			}
		}
	})
}
