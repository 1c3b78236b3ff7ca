// Package yamlhint names the usual reasons why a file is not YAML, which a parser's own errors do not.
package yamlhint

import "strings"

// LikelyCause is a clause to add to the parser's error, or empty. It never quotes the text, which may be a Secret.
func LikelyCause(text string) string {
	text = "\n" + text
	switch {
	case strings.Contains(text, "\n```"):
		return "; take out the lines of ``` around it"
	case strings.Contains(text, "\u00a0"):
		return "; it has non-breaking spaces, as text from a web page does, so replace them with spaces"
	case strings.Contains(text, "{{"):
		return "; if this is a chart's template, render it with helm template"
	case strings.Contains(text, "\n\t"):
		return "; indent with spaces, not tabs"
	}
	return ""
}
