package check

import (
	"cmp"
	"slices"
)

// groupBy sorts items by key, and lists the keys in the order first met.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) (keys []K, groups map[K][]T) {
	groups = map[K][]T{}
	for _, item := range items {
		key := keyOf(item)
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], item)
	}
	return keys, groups
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	list := make([]U, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

func filtered[T any](items []T, keep func(T) bool) (list []T) {
	for _, item := range items {
		if keep(item) {
			list = append(list, item)
		}
	}
	return list
}

func distinct[T comparable](items []T) []T {
	keys, _ := groupBy(items, func(item T) T { return item })
	return keys
}

// census counts how often each value occurs.
type census[T comparable] map[T]int

func (c census[T]) total() (sum int) {
	for _, n := range c {
		sum += n
	}
	return sum
}

// commonest returns the value that occurs most, and the greatest of them if several do.
func (c census[T]) commonest(compare func(a, b T) int) (best T) {
	most := 0
	for value, n := range c {
		if n > most || n == most && compare(value, best) > 0 {
			best, most = value, n
		}
	}
	return best
}

// rare reports whether so few have a value, beside those with the usual one, that it is hardly a design.
func (c census[T]) rare(value, usual T) bool {
	return c[usual] >= 3*c[value] || c[value] == 1 && c[usual] >= 2
}

// censuses holds a census for each class of things.
type censuses[K, T comparable] map[K]census[T]

func (c censuses[K, T]) add(class K, value T) {
	if c[class] == nil {
		c[class] = census[T]{}
	}
	c[class][value]++
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// connected groups items that share a key, directly or through other items.
func connected[T any, K comparable](items []T, keysOf func(T) []K) [][]T {
	parent := make([]int, len(items))
	root := func(i int) int {
		for parent[i] != i {
			parent[i], i = parent[parent[i]], parent[i]
		}
		return i
	}
	first, indexes := map[K]int{}, make([]int, len(items))
	for i, item := range items {
		parent[i], indexes[i] = i, i
		for _, key := range keysOf(item) {
			if other, ok := first[key]; ok {
				parent[root(i)] = root(other)
			} else {
				first[key] = i
			}
		}
	}
	roots, members := groupBy(indexes, root)
	return mapped(roots, func(r int) []T { return mapped(members[r], func(i int) T { return items[i] }) })
}
