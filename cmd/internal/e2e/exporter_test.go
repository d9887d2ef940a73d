package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// No slip in the TLS options may end in a page that is served without them.
func TestExporterRefusesHalfOfTLS(t *testing.T) {
	const listen = "--listen 127.0.0.1:0 "
	for options, says := range map[string]string{
		listen + "--tls-cert a":                              "--tls-cert needs --tls-key",
		listen + "--tls-key a":                               "--tls-key needs --tls-cert",
		listen + "--tls-client-ca a":                         "--tls-client-ca needs --tls-cert and --tls-key",
		listen + "--tls-cert a --tls-key b --tls-client-ca=": "is empty",
		"--once --tls-cert a --tls-key b":                    "--once serves nothing",
		"--textfile c --tls-cert a --tls-key b":              "need --listen",
	} {
		if r := labtest.InProcess(nil, "exporter --demo "+options); r.Status != 2 || !strings.Contains(r.Stderr, says) {
			t.Errorf("%s: exit status %d\n%s", options, r.Status, r.Stderr)
		}
	}
}
