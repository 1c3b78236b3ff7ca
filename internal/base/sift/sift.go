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

// Map returns what convert makes of each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	var converted []U
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Unique leaves out the items that repeat an earlier one.
func Unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return Only(items, func(item T) bool {
		first := !seen[item]
		seen[item] = true
		return first
	})
}

type named[T any] interface {
	*T
	GetName() string
}

// Named is nil if no item has the name.
func Named[T any, P named[T]](items []*T, name string) *T {
	return First(items, func(item *T) bool { return P(item).GetName() == name })
}

// ByName is for many look-ups among items whose names differ.
func ByName[T any, P named[T]](items []*T) map[string]*T {
	index := make(map[string]*T, len(items))
	for _, item := range items {
		index[P(item).GetName()] = item
	}
	return index
}
