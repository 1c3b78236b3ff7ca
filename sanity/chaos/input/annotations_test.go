package input

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

const prefix = "csi-ordinal.io/"

var labelValue = regexp.MustCompile(`^[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?$`)

// annotationsOf reads key=value;key=value. A key gets our prefix unless it has one.
func annotationsOf(text string) policy.Annotations {
	annotations := policy.Annotations{}
	for pair := range strings.SplitSeq(text, ";") {
		if key, value, ok := strings.Cut(pair, "="); ok && strings.Contains(key, "/") {
			annotations[key] = value
		} else if ok {
			annotations[prefix+key] = value
		}
	}
	return annotations
}

func someAnnotations(r *rand.Rand, pairs ...string) string {
	var text strings.Builder
	for range r.IntN(4) {
		text.WriteString(slip(r, pick(r, append(pairs, "example.com/zones=,", "long="+strings.Repeat("x", 5000))...)) + ";")
	}
	return text.String()
}

// setIsObeyedOrRefused says that no annotation with our prefix is ever passed over.
func setIsObeyedOrRefused(t *testing.T, text string) bool {
	annotations := annotationsOf(text)
	var want policy.Set
	valid := true
	for key, value := range annotations {
		name, ours := strings.CutPrefix(key, prefix)
		ok := len(value) <= 4096
		switch value = strings.TrimSpace(value); name {
		case "initial-snapshot":
			want.InitialSnapshot, ok = policy.InitialSnapshot(value), ok && labelValue.MatchString(value)
		case "zones":
			for zone := range strings.SplitSeq(value, ",") {
				want.Zones, ok = append(want.Zones, strings.TrimSpace(zone)), ok && labelValue.MatchString(strings.TrimSpace(zone))
			}
		case "keep-for":
			duration, err := time.ParseDuration(value)
			ok = ok && err == nil && duration > 0
		case "reuse":
			want.Reuse, ok = value == "true", ok && (value == "true" || value == "false")
		case "auto-move":
			ok = ok && (value == "true" || value == "false")
		default:
			ok = !ours
		}
		valid = valid && ok
	}
	got, err := policy.ParseSet(annotations)
	same(t, fmt.Sprintf("taken (%v)", err), text, err == nil, valid)
	if err != nil {
		clearRefusal(t, text, err.Error(), prefix)
		want = policy.Set{}
	}
	same(t, "the set", text, got, want)
	for ordinal, zone := range slices.Concat(want.Zones, want.Zones) {
		same(t, fmt.Sprint("the zone of ordinal ", ordinal), text, got.Zone(int32(ordinal)), zone)
	}
	return valid
}

var setSamples = []string{
	"initial-snapshot=nightly", "initial-snapshot=latest", "initial-snapshot=" + strings.Repeat("n", 63), "zones=zone-a, zone-b,zone-a", "zones=a",
	"keep-for=72h", "keep-for=1h30m", "keep-for=0s", "keep-for=2562048h", "reuse=true", "reuse=false", "auto-move=true", "mode=observe",
}

func TestSetAnnotations(t *testing.T) {
	forAll(t, 5000, 100_000, func(r *rand.Rand) bool { return setIsObeyedOrRefused(t, someAnnotations(r, setSamples...)) })
}

func FuzzSetAnnotations(f *testing.F) {
	for _, sample := range setSamples {
		f.Add("reuse=true;" + sample)
	}
	f.Add("zones=" + strings.Repeat("a,", 2048) + "a")
	f.Fuzz(func(t *testing.T, text string) { setIsObeyedOrRefused(t, text) })
}

// claimIsObeyedOrRefused is the same for a claim, where a set's annotation is a mistake.
func claimIsObeyedOrRefused(t *testing.T, text string) bool {
	annotations := annotationsOf(text)
	valid := true
	for key, value := range annotations {
		switch name, ours := strings.CutPrefix(key, prefix); name {
		case "target-zone", "target-node":
			valid = valid && strings.TrimSpace(value) != "" && len(value) <= 4096
		case "mode":
			valid = valid && (value == "enforce" || value == "observe")
		default:
			valid = valid && !ours
		}
	}
	want := policy.Target{Zone: strings.TrimSpace(annotations[prefix+"target-zone"]), Node: strings.TrimSpace(annotations[prefix+"target-node"])}
	got, err := policy.ParseClaim(annotations)
	same(t, fmt.Sprintf("taken (%v)", err), text, err == nil, valid)
	if err != nil {
		clearRefusal(t, text, err.Error(), prefix)
		want = policy.Target{}
	}
	same(t, "the target", text, got, want)
	return valid
}

var claimSamples = []string{"target-zone=zone-a", "target-node=n1.example.com", "target-node= ", "mode=observe", "mode=enforce", "zones=a,b"}

func TestClaimAnnotations(t *testing.T) {
	forAll(t, 5000, 100_000, func(r *rand.Rand) bool { return claimIsObeyedOrRefused(t, someAnnotations(r, claimSamples...)) })
}

func FuzzClaimAnnotations(f *testing.F) {
	for _, sample := range claimSamples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) { claimIsObeyedOrRefused(t, text) })
}

// narrowestModeWins also says that text which cannot be read never turns the guard off.
func narrowestModeWins(t *testing.T, driver, namespace, claim string, flagObserves bool) bool {
	scopes := policy.Scopes{Driver: annotationsOf(driver), Namespace: annotationsOf(namespace), Claim: annotationsOf(claim)}
	flag := policy.Enforce
	if flagObserves {
		flag = policy.Observe
	}
	want := flag
	for _, narrower := range []policy.Annotations{scopes.Driver, scopes.Namespace, scopes.Claim} {
		if value, set := narrower[prefix+"mode"]; set {
			want = policy.Mode(value)
		}
	}
	if scopes.Driver[prefix+"mode"] == "observe" {
		want = policy.Observe
	}
	text, valid := fmt.Sprint([]string{driver, namespace, claim, string(flag)}), want == policy.Observe || want == policy.Enforce
	got, err := scopes.Mode(flag)
	same(t, fmt.Sprintf("taken (%v)", err), text, err == nil, valid)
	if err != nil {
		clearRefusal(t, text, err.Error(), prefix+"mode")
		want = policy.Enforce
	}
	same(t, "the mode", text, got, want)
	return valid
}

func TestMode(t *testing.T) {
	forAll(t, 5000, 100_000, func(r *rand.Rand) bool {
		scope := func() string {
			return slip(r, pick(r, "", "mode=observe", "mode=enforce", "mode=Observe", "mode="+strings.Repeat("x", 5000)))
		}
		return narrowestModeWins(t, scope(), scope(), scope(), pick(r, true, false))
	})
}

func FuzzMode(f *testing.F) {
	f.Add("mode=observe", "mode=enforce", "mode=off", false)
	f.Add("mode=enforce", "mode=observe", "", false)
	f.Add("", "", "mode=", true)
	f.Fuzz(func(t *testing.T, driver, namespace, claim string, flagObserves bool) {
		narrowestModeWins(t, driver, namespace, claim, flagObserves)
	})
}
