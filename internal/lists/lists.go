// Package lists maps, filters, groups and counts the items of slices. Every result has a fixed order.
package lists

import (
	"cmp"
	"slices"
)

// GroupBy sorts items by key, and lists the keys in the order first met.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) (keys []K, groups map[K][]T) {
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

// Map converts each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	list := make([]U, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

// FlatMap converts each item to a list, and joins the lists.
func FlatMap[T, U any](items []T, convert func(T) []U) (list []U) {
	for _, item := range items {
		list = append(list, convert(item)...)
	}
	return list
}

// Filter returns the items to keep, in a new slice.
func Filter[T any](items []T, keep func(T) bool) (list []T) {
	for _, item := range items {
		if keep(item) {
			list = append(list, item)
		}
	}
	return list
}

// Split returns the items that pass a test, and the others.
func Split[T any](items []T, test func(T) bool) (passed, others []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			others = append(others, item)
		}
	}
	return passed, others
}

// Count counts the items that pass a test.
func Count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

// All reports whether every item passes a test.
func All[T any](items []T, test func(T) bool) bool { return Count(items, test) == len(items) }

// Distinct leaves out repeats.
func Distinct[T comparable](items []T) (list []T) {
	seen := make(map[T]bool, len(items))
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			list = append(list, item)
		}
	}
	return list
}

// Set returns a map that is true for the items.
func Set[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// Median returns the middle one of values, or the greater of the two in the middle. There must be a value.
func Median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Connected groups items that share a key, directly or through other items.
func Connected[T any, K comparable](items []T, keysOf func(T) []K) [][]T {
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
	roots, members := GroupBy(indexes, root)
	return Map(roots, func(r int) []T { return Map(members[r], func(i int) T { return items[i] }) })
}

// Spread returns at most that many of items, evenly spaced.
func Spread[T any](items []T, most int) []T {
	picked := make([]T, min(len(items), most))
	for i := range picked {
		picked[i] = items[i*len(items)/len(picked)]
	}
	return picked
}
