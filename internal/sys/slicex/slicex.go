// Package slicex has the few functions on slices that the standard library lacks.
package slicex

import "slices"

// Map returns each element converted. It is nil for an empty list.
func Map[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, element := range list {
		converted = append(converted, convert(element))
	}
	return converted
}

// Filter returns the elements that pass the test, in a new slice.
func Filter[T any](list []T, test func(T) bool) []T {
	var kept []T
	for _, element := range list {
		if test(element) {
			kept = append(kept, element)
		}
	}
	return kept
}

// Every reports whether all elements pass the test.
func Every[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(element T) bool { return !test(element) })
}

// First returns the first element that passes the test, or the zero value.
func First[T any](list []T, test func(T) bool) (found T) {
	if i := slices.IndexFunc(list, test); i >= 0 {
		return list[i]
	}
	return found
}

// AppendNew appends the elements that the list does not have yet.
func AppendNew[T comparable](list []T, more ...T) []T {
	for _, element := range more {
		if !slices.Contains(list, element) {
			list = append(list, element)
		}
	}
	return list
}

// Without returns a list less one of its items for each equal item of another.
func Without[T comparable](list, other []T) []T {
	counts := map[T]int{}
	for _, item := range other {
		counts[item]++
	}
	return Filter(list, func(item T) bool { counts[item]--; return counts[item] < 0 })
}
