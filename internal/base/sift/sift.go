// Package sift picks items from slices, and leaves the slices as they are.
package sift

import "slices"

// Only returns the items that pass, in their order.
func Only[S ~[]T, T any](items S, pass func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !pass(item) })
}

// First is nil if no item passes.
func First[T any](items []*T, pass func(*T) bool) *T {
	if i := slices.IndexFunc(items, pass); i >= 0 {
		return items[i]
	}
	return nil
}
