// Package ibverbs is an engine.Device on the host's libibverbs, which it loads without cgo. It destroys nothing that
// it makes: the process runs one test, and the kernel frees all of it at the end.
package ibverbs
