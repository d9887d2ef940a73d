package labtest

// The addresses of the device that SoftRoCE adds. Nothing else in their networks answers.
const (
	RoCEAddress  = "192.0.2.1"
	RoCEAddress6 = "2001:db8::1"
)

// SoftRoCE adds a RoCE device of that name to the virtual machine, on the end v0 of the veth pair v0 and v1.
// Its GID 1 is RoCEAddress. A client and a server on it reach each other at either address.
func (l *Lab) SoftRoCE(device string) {
	l.T.Helper()
	l.Must("soft-roce " + device)
}

// Nobody begins a command line that runs without privilege.
const Nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups "
