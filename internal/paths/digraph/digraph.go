// Package digraph finds the cycles of a directed graph.
package digraph

import (
	"iter"
	"slices"
)

const none = -1

// Graph has the vertices from 0 to Size-1.
type Graph struct {
	Size int
	Next func(vertex int32) iter.Seq[int32]
}

// FromLists returns the graph that has a list of successors for each vertex.
func FromLists(next [][]int32) Graph {
	return Graph{len(next), func(vertex int32) iter.Seq[int32] { return slices.Values(next[vertex]) }}
}

// Components labels the vertices. Two have the same label if each can be reached from the other.
func (g Graph) Components() []int32 {
	s := search{Graph: g, order: make([]int32, g.Size), label: slices.Repeat([]int32{none}, g.Size)}
	for vertex := range int32(g.Size) {
		if s.order[vertex] == 0 {
			s.visit(vertex)
		}
	}
	return s.label
}

// search is Tarjan's algorithm.
type search struct {
	Graph
	visits int32
	order  []int32 // when each vertex was first visited, from 1
	label  []int32
	open   []int32 // the visited vertices that have no label yet
}

// visit returns the order of the earliest open vertex that can be reached from vertex.
func (s *search) visit(vertex int32) (earliest int32) {
	s.visits++
	s.order[vertex], earliest = s.visits, s.visits
	mark := len(s.open)
	s.open = append(s.open, vertex)
	for next := range s.Next(vertex) {
		switch {
		case s.order[next] == 0:
			earliest = min(earliest, s.visit(next))
		case s.label[next] == none:
			earliest = min(earliest, s.order[next])
		}
	}
	if earliest == s.order[vertex] {
		for _, member := range s.open[mark:] {
			s.label[member] = vertex
		}
		s.open = s.open[:mark]
	}
	return earliest
}

// Cycle returns the shortest cycle through the lowest vertex that is on one, or nil if there is no cycle.
func (g Graph) Cycle() []int32 { return g.CycleIn(g.Components()) }

// CycleIn is Cycle for a caller that has the labels from Components.
func (g Graph) CycleIn(label []int32) []int32 {
	for vertex := range int32(g.Size) {
		for next := range g.Next(vertex) {
			if label[next] == label[vertex] {
				return g.shortestThrough(vertex)
			}
		}
	}
	return nil
}

func (g Graph) shortestThrough(start int32) []int32 {
	before := slices.Repeat([]int32{none}, g.Size)
	for queue := []int32{start}; before[start] == none; queue = queue[1:] {
		for next := range g.Next(queue[0]) {
			if before[next] == none {
				before[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	var cycle []int32
	for vertex := before[start]; vertex != start; vertex = before[vertex] {
		cycle = append(cycle, vertex)
	}
	cycle = append(cycle, start)
	slices.Reverse(cycle)
	return cycle
}
