package lists

// Census counts how often each value occurs.
type Census[T comparable] map[T]int

// CensusOf counts values.
func CensusOf[T comparable](values []T) Census[T] {
	c := Census[T]{}
	for _, value := range values {
		c[value]++
	}
	return c
}

// Total returns how many values were counted.
func (c Census[T]) Total() (sum int) {
	for _, n := range c {
		sum += n
	}
	return sum
}

// Commonest returns the value that occurs most, and the greatest of them if several do.
func (c Census[T]) Commonest(compare func(a, b T) int) (best T) {
	most := 0
	for value, n := range c {
		if n > most || n == most && compare(value, best) > 0 {
			best, most = value, n
		}
	}
	return best
}

// Rare reports whether a value is an exception: the usual one outnumbers it three to one, or two to one if it
// occurs once.
func (c Census[T]) Rare(value, usual T) bool {
	return c[usual] >= 3*c[value] || c[value] == 1 && c[usual] >= 2
}

// Censuses holds a census for each class of things.
type Censuses[K, T comparable] map[K]Census[T]

// Add counts a value in its class.
func (c Censuses[K, T]) Add(class K, value T) { c.AddMany(class, value, 1) }

// AddMany counts a value in its class so many times.
func (c Censuses[K, T]) AddMany(class K, value T, times int) {
	if c[class] == nil {
		c[class] = Census[T]{}
	}
	c[class][value] += times
}
