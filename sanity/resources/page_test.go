package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPageHasTheFieldsOfTheDefinitions(t *testing.T) {
	want, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(pageFile)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("docs/reference/resources.md is out of date; run make generate (-want +got):\n%s", diff)
	}
}
