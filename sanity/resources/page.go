package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const preface = `# Custom resources

<!-- Written by "make generate", from the comments in internal/api/v1alpha1. Edit those. -->

The API is ` + "`csi-ordinal.io/v1alpha1`" + `. You write only the spec of a swap or a rollout; the proxies and the controller write the rest.
[Records](records.md), [the guard](guard.md), [VolumeSwap](swap.md) and [VolumeRollout](rollout.md) say how each kind is used.
`

// definition is what the page needs of a CustomResourceDefinition.
type definition struct {
	Spec struct {
		Names    struct{ Kind string }
		Scope    string
		Versions []struct {
			Schema           struct{ OpenAPIV3Schema schema }
			SelectableFields []struct{ JSONPath string }
		}
	}
}

type schema struct {
	Description, Type, Format          string
	Properties                         map[string]schema
	Items, AdditionalProperties        *schema
	Required, Enum                     []string
	Default                            json.RawMessage
	MaxItems, MaxProperties, MaxLength int
}

// borrowed are the fields whose types are Kubernetes' own, and so are described there.
var borrowed = []string{"status.conditions", "status.claims[].newVolumeRef"}

func describe(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	var crd definition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return "", err
	}
	if len(crd.Spec.Versions) != 1 {
		return "", fmt.Errorf("it has %d versions, and the page has room for one", len(crd.Spec.Versions))
	}
	version := crd.Spec.Versions[0]
	root := version.Schema.OpenAPIV3Schema
	section := fmt.Sprintf("\n## %s\n\n%s Scope: %s.\n", crd.Spec.Names.Kind, root.meaning(), crd.Spec.Scope)
	var selectors []string
	for _, field := range version.SelectableFields {
		selectors = append(selectors, "`"+strings.TrimPrefix(field.JSONPath, ".")+"`")
	}
	if selectors != nil {
		section += "Field selectors: " + strings.Join(selectors, ", ") + ".\n"
	}
	table := []string{"\n| Field | Type | Meaning |\n|---|---|---|\n"}
	for _, part := range []string{"spec", "status"} {
		rows, err := root.Properties[part].rows(part, false)
		if err != nil {
			return "", err
		}
		table = append(table, rows)
	}
	return section + strings.Join(table, ""), nil
}

// rows has one for the field at path, and one for each field within it.
func (s schema) rows(path string, required bool) (string, error) {
	if s.meaning() == "" {
		return "", fmt.Errorf("%s has no description; give its Go field a comment", path)
	}
	rows := fmt.Sprintf("| `%s` | %s | %s |\n", path, s.kind()+s.bounds(required), s.meaning())
	if slices.Contains(borrowed, path) {
		return rows, nil
	}
	if s.Items != nil {
		s, path = *s.Items, path+"[]"
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		more, err := s.Properties[name].rows(path+"."+name, slices.Contains(s.Required, name))
		if err != nil {
			return "", err
		}
		rows += more
	}
	return rows, nil
}

func (s schema) meaning() string {
	return strings.ReplaceAll(strings.Join(strings.Fields(s.Description), " "), "|", `\|`)
}

func (s schema) kind() string {
	switch {
	case s.Items != nil:
		return "list of " + s.Items.kind()
	case s.AdditionalProperties != nil:
		return "map of " + s.AdditionalProperties.kind()
	case s.Enum != nil:
		return "`" + strings.Join(s.Enum, "` or `") + "`"
	case s.Format == "date-time":
		return "time"
	}
	return s.Type
}

func (s schema) bounds(required bool) (text string) {
	if required {
		text += ", required"
	}
	if most := cmp.Or(s.MaxItems, s.MaxProperties); most > 0 {
		text += fmt.Sprintf(", up to %d", most)
	}
	if s.MaxLength > 0 {
		text += fmt.Sprintf(", up to %d characters", s.MaxLength)
	}
	if s.Default != nil {
		text += ", default `" + strings.Trim(string(s.Default), `"`) + "`"
	}
	return text
}
