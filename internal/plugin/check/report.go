package check

import (
	"errors"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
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

// reminder keeps the last line of a long report from hiding its warnings.
func (r *Report) reminder() string {
	warnings := 0
	for _, s := range r.sections {
		warnings += len(sift.Only(s.findings, func(f finding) bool { return f.level == warning }))
	}
	if warnings == 0 {
		return ""
	}
	return " See " + count(warnings, "warning") + " above."
}

type section struct {
	title    string
	facts    []fact
	findings []finding
	// These two are set in a driver's section.
	driver    string
	abilities []ability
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
	return len(sift.Only(s.findings, func(f finding) bool { return f.level == problem || f.level == todo }))
}

// A command is one or more runs of kubectl, not yet quoted.
type command []kubectlRun

type kubectlRun struct {
	// operator joins it to the run before it.
	operator string
	args     []string
}

func kubectl(args ...string) command { return command{{args: args}} }

func (c command) pipe(args ...string) command { return append(c, kubectlRun{"|", args}) }
func (c command) then(args ...string) command { return append(c, kubectlRun{"&&", args}) }
