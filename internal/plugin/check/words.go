package check

import (
	"fmt"
	"strings"
)

// join lists all of items.
func join[T any](items []T) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = fmt.Sprint(item)
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// some is join for a list that can be as long as the cluster is large.
func some[T any](items []T) string {
	const most = 5
	if len(items) <= most+1 {
		return join(items)
	}
	var names []string
	for _, item := range items[:most] {
		names = append(names, fmt.Sprint(item))
	}
	return join(append(names, fmt.Sprintf("%d more", len(items)-most)))
}

// clip shortens text whose length someone else chose.
func clip(text string) string {
	const most = 500
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

func count(n int, noun string) string { return fmt.Sprintf("%d %s", n, plural(n, noun)) }
