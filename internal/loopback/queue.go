// Package loopback is the queue behind transports that produce packets inside this process.
package loopback

import "sync"

// Queue is first in, first out. Putting never blocks, as a transport's Send must not.
type Queue[T any] struct {
	mu     sync.Mutex
	filled sync.Cond
	items  []T
	closed error
}

// NewQueue returns an empty queue.
func NewQueue[T any]() *Queue[T] {
	q := new(Queue[T])
	q.filled.L = &q.mu
	return q
}

// Put appends an item.
func (q *Queue[T]) Put(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = append(q.items, item)
	q.filled.Signal()
}

// Take waits for an item. Once the queue is closed it returns the reason instead.
func (q *Queue[T]) Take() (item T, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 && q.closed == nil {
		q.filled.Wait()
	}
	if q.closed != nil {
		return item, q.closed
	}
	item, q.items[0] = q.items[0], item
	if len(q.items) == 1 {
		q.items = q.items[:0] // keeps the room for the next
	} else {
		q.items = q.items[1:]
	}
	return item, nil
}

// Close makes Take fail with reason. The first reason stays.
func (q *Queue[T]) Close(reason error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed == nil {
		q.closed = reason
	}
	q.filled.Broadcast()
}
