package umad

import (
	"context"
	"fmt"

	"ibkit/umad/mad"
)

// Get reads an attribute.
func Get[T mad.Attribute](ctx context.Context, c *Client, to Address, modifier uint32) (T, error) {
	var blank T
	return Query(ctx, c, to, modifier, blank)
}

// Query is Get for an attribute whose request carries fields, such as the PortSelect of counters.
func Query[T mad.Attribute](ctx context.Context, c *Client, to Address, modifier uint32, question T) (T, error) {
	return Call[T](ctx, c, NewRequest(to, question, modifier))
}

// Set writes an attribute and returns what the agent then holds. Bits that T does not declare are
// sent as zero; to keep them, [mad.Patch] the bytes just read and use [Call]. A Set is sent once,
// because a lost reply does not mean that it failed.
func Set[T mad.Attribute](ctx context.Context, c *Client, to Address, modifier uint32, value T) (T, error) {
	return Call[T](ctx, c, NewSet(to, value, modifier))
}

// NewSet returns the request that [Set] sends.
func NewSet(to Address, value mad.Attribute, modifier uint32) Request {
	r := NewRequest(to, value, modifier)
	r.Method, r.Attempts = mad.MethodSet, 1
	return r
}

// Call sends any request and decodes its reply.
func Call[T any](ctx context.Context, c *Client, r Request) (value T, err error) {
	reply, err := c.Do(ctx, r)
	if err != nil {
		return value, err
	}
	if value, err = mad.Decode[T](reply.Data); err != nil {
		err = fmt.Errorf("%s: %w", r, err)
	}
	return value, err
}

// ClassPortInfoRequest returns a Get of the ClassPortInfo of a class.
func ClassPortInfoRequest(to Address, class mad.Class) Request {
	return Request{To: to, Kind: mad.Kind{Class: class, ID: mad.ClassPortInfoID}, Name: "ClassPortInfo"}
}
