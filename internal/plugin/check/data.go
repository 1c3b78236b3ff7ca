package check

import (
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// An Item is one section of a report, as JSON and YAML have it.
type Item struct {
	Title    string        `json:"title"`
	Driver   string        `json:"driver,omitempty"`
	Facts    []itemFact    `json:"facts,omitempty"`
	Features []ability     `json:"features,omitempty"`
	Findings []itemFinding `json:"findings,omitempty"`
}

type itemFact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

type itemFinding struct {
	Level    level            `json:"level"`
	Message  string           `json:"message"`
	Commands []advice.Command `json:"commands,omitempty"`
}

// Items has all that [Report.Print] shows, for programs.
func (r *Report) Items(flags []string) []Item {
	words := func(c command) advice.Command { return c.words(flags) }
	return sift.Map(r.sections, func(s *section) Item {
		return Item{
			Title: s.title, Driver: s.driver, Features: s.abilities,
			Facts:    sift.Map(s.facts, func(f fact) itemFact { return itemFact{f.label, f.value} }),
			Findings: sift.Map(s.findings, func(f finding) itemFinding { return itemFinding{f.level, f.message, sift.Map(f.commands, words)} }),
		}
	})
}
