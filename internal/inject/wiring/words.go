package wiring

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxGrowth bounds what variables may add to one container's strings; past it they stay unexpanded.
const maxGrowth = 1 << 20

var (
	kubeVariable  = regexp.MustCompile(`\$\$|\$\([^()$]*\)`)
	shellVariable = regexp.MustCompile(`\$\w+|\$\{\w+\}`)
	shellComment  = regexp.MustCompile(`(?m)^\s*#.*$`)
	shellOption   = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
)

type environment struct {
	values map[string]string
	grown  int
}

// expand replaces the references whose values the manifest gives. The others keep their $.
func (e *environment) expand(text string, reference *regexp.Regexp) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		value, known := e.values[strings.Trim(match, "$(){}")]
		if e.grown += len(value); !known || e.grown > maxGrowth {
			return match
		}
		return value
	})
}

// A commandLine is what a container is started with, as far as the manifest shows.
type commandLine struct {
	words []string // with the script of a shell's -c cut into words
	env   []string // the values
}

func (c Container) commandLine() commandLine {
	var line commandLine
	env := environment{values: map[string]string{}}
	for _, variable := range c.Env {
		if variable.ValueFrom != nil {
			delete(env.values, variable.Name)
			continue
		}
		env.values[variable.Name] = env.expand(variable.Value, kubeVariable)
		line.env = append(line.env, env.values[variable.Name])
	}
	script := false
	for _, arg := range slices.Concat(c.Command, c.Args) {
		arg = env.expand(arg, kubeVariable)
		if script {
			arg = env.expand(shellComment.ReplaceAllString(arg, ""), shellVariable)
			arg = strings.NewReplacer(`"`, "", `'`, "", "\\\n", "").Replace(arg)
			line.words = append(line.words, strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>", r) })...)
		} else {
			line.words = append(line.words, arg)
		}
		script = script || shellOption.MatchString(arg)
	}
	return line
}

// flag returns the last value of a flag, in any of the spellings that Go's flag package takes.
func (l commandLine) flag(name string) (value string, found bool) {
	for i, word := range l.words {
		key, rest, joined := strings.Cut(word, "=")
		if key != "-"+name && key != "--"+name {
			continue
		}
		if value, found = rest, true; !joined && i+1 < len(l.words) {
			value = l.words[i+1]
		}
	}
	return value, found
}

// values returns everything that could be a name or a path: words, flags' values and variables.
func (l commandLine) values() []string {
	var values []string
	for _, text := range slices.Concat(l.words, l.env) {
		values = append(values, strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("=, \t\n\"'", r) })...)
	}
	return values
}

// paths returns the absolute paths and Unix addresses among the values, as clean paths.
func (l commandLine) paths() []string {
	var paths []string
	for _, value := range l.values() {
		if len(value) > len("unix:") && strings.EqualFold(value[:len("unix:")], "unix:") {
			value = "/" + value[len("unix:"):]
		}
		if path.IsAbs(value) {
			paths = append(paths, path.Clean(value))
		}
	}
	return paths
}

// Repository is the container's image without its tag or digest.
func (c Container) Repository() string {
	image, _, _ := strings.Cut(c.Image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}
