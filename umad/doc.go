// Package umad sends management datagrams (MADs) and matches their replies.
//
// A [Host] is a machine with adapters: this one ([Kernel]), or a node of an ibsim fabric ([Simulator]).
// [Open] chooses one of its ports and returns a [Client], which is safe for concurrent use and keeps
// many requests in flight. [Get], [Query], [Set] and [Records] are typed calls on it. A client refuses
// to send anything but queries unless [Config.Writable] is set.
//
// Every [Transport] carries plain MAD bytes, so the same validation, retries and decoding run over
// the kernel, a simulator or a file.
package umad
