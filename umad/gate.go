package umad

// Gate sees each attempt of a client's requests. It can give each port a key of its own, and keep the client from
// asking ports that ignore it. Its methods are called concurrently, and must not use the client.
type Gate interface {
	// Admit comes before an attempt, and may change the datagram that is then sent. An error ends the request unsent.
	Admit(r *Request, datagram []byte) error
	// Ended comes after an attempt, and may change the bytes of the reply. An error ends the request with that error.
	Ended(r *Request, reply Reply, err error) error
}

// openGate is the Gate of a client that was given none.
type openGate struct{}

func (openGate) Admit(*Request, []byte) error       { return nil }
func (openGate) Ended(*Request, Reply, error) error { return nil }
