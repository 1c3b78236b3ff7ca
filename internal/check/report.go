package check

import (
	"errors"
	"fmt"
	"strings"
)

// A Report is what a check found. Its text is as it came from the cluster until it is printed.
type Report struct {
	sections []*section
	success  string // the last line, if there is no problem
	failure  string // the error, if a count of problems will not do
}

// Err is nil if the report has no problem.
func (r *Report) Err() error {
	problems := 0
	for _, s := range r.sections {
		problems += s.problems()
	}
	switch {
	case problems == 0:
		return nil
	case r.failure != "":
		return errors.New(r.failure)
	}
	return errors.New("check found " + count(problems, "problem"))
}

type section struct {
	title    string
	facts    []fact
	findings []finding
}

type fact struct{ label, value string }

type finding struct {
	level    level
	message  string
	commands []command
}

// A level says how much a finding weighs. A problem or a to-do makes the check fail.
type level string

const (
	problem level = "Problem"
	todo    level = "To do"
	warning level = "Warning"
	note    level = "Note"
)

func (s *section) fact(label, value string) { s.facts = append(s.facts, fact{label, value}) }

func (s *section) add(l level, message string, commands ...command) {
	s.findings = append(s.findings, finding{l, message, commands})
}

func (s *section) problems() int {
	return len(where(s.findings, func(f finding) bool { return f.level == problem || f.level == todo }))
}

// A command is a pipeline of kubectl's arguments, not yet quoted.
type command [][]string

func kubectl(args ...string) command { return command{args} }

func (c command) pipe(args ...string) command { return append(c, args) }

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
