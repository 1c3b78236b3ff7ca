package swap

import "testing"

func TestPutBackChoosesTheVolumeThatStillHasData(t *testing.T) {
	for name, c := range map[string]struct {
		oldDeleted, stillOnOld bool
		want                   target
	}{
		"the claim has not been replaced":          {false, true, oldVolume},
		"the claim has been replaced":              {false, false, oldVolume},
		"the old PV lasts only through its claim":  {true, true, asItStands},
		"the old PV is deleted, and has lost that": {true, false, newVolume},
	} {
		if got := targetOf(c.oldDeleted, c.stillOnOld, true); got != c.want {
			t.Errorf("%s: target %d, want %d", name, got, c.want)
		}
	}
	if got := targetOf(true, false, false); got != asItStands {
		t.Errorf("the old PV is deleted, and the new volume is not complete: target %d, want %d", got, asItStands)
	}
}

func TestPutBackDeletesOnlyAVolumeThatNobodyCanNeed(t *testing.T) {
	type facts = newVolumeFacts
	for name, c := range map[string]struct {
		facts facts
		bound bool
		want  fate
	}{
		"made and never used":            {facts{}, false, deleted},
		"a pod may have written to it":   {facts{exposed: true}, false, keptAside},
		"an old PV is lost":              {facts{oldLost: true}, false, keptAside},
		"it stands in for a lost PV":     {facts{oldLost: true}, true, staysBound},
		"an earlier try kept it":         {facts{keptBefore: true}, false, keptAside},
		"the namespace is being deleted": {facts{namespaceLeaving: true}, true, keptAside},
		"given and never used":           {facts{given: true}, false, givenBack},
		"given, and an old PV is lost":   {facts{given: true, oldLost: true}, false, givenBack},
		"given and written to":           {facts{given: true, exposed: true}, false, keptAside},
		"given and bound":                {facts{given: true}, true, staysBound},
	} {
		if got := c.facts.fate(c.bound); got != c.want {
			t.Errorf("%s: fate %d, want %d", name, got, c.want)
		}
	}
}
