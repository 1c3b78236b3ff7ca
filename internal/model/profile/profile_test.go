package profile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
)

const (
	unknown = "example.com"
	ebs     = "ebs.csi.aws.com"
	vSphere = "csi.vsphere.vmware.com"
	ocean   = "dobs.csi.digitalocean.com"
)

// facts leaves out the Source, so that a case states only what decides something.
func facts(driver, annotation string) (profile.Profile, error) {
	p, err := profile.For(driver, map[string]string{v1alpha1.ProfileAnnotation: annotation})
	p.Source = ""
	return p, err
}

func TestUnknownDriverIsTrustedInNothing(t *testing.T) {
	for _, driver := range []string{unknown, "", "my." + ebs, "rook-ceph.rbd.csi.ceph.com"} {
		if got, err := profile.For(driver, nil); err != nil || got != (profile.Profile{}) {
			t.Errorf("For(%q) = %+v, %v; want the zero profile", driver, got, err)
		}
	}
}

func TestAnnotationOverridesOnlyTheFactsThatItNames(t *testing.T) {
	for name, c := range map[string]struct {
		driver, annotation string
		want               profile.Profile
	}{
		"empty": {ebs, "", profile.Profile{SeparateVolumes: true, DetachFences: true, SnapshotsOutliveVolume: true, CutsBeforeReady: true}},
		"one fact withdrawn": {
			ebs, "detach-fences=false", profile.Profile{SeparateVolumes: true, SnapshotsOutliveVolume: true, CutsBeforeReady: true},
		},
		"one fact added": {unknown, "never-stages=true", profile.Profile{NeverStages: true}},
		"every fact": {
			unknown,
			"separate-volumes=true,detach-fences=true,snapshots-outlive-volume=true,never-stages=true," +
				"max-snapshots=5,snapshot-interval=1m30s",
			profile.Profile{
				SeparateVolumes: true, DetachFences: true, SnapshotsOutliveVolume: true, NeverStages: true,
				MaxSnapshots: 5, SnapshotInterval: 90 * time.Second,
			},
		},
		"spaces and a last comma": {
			unknown, " detach-fences = true , max-snapshots= 3, ", profile.Profile{DetachFences: true, MaxSnapshots: 3},
		},
		"a YAML block with commas": {
			unknown, "detach-fences=true,\nnever-stages=true\n", profile.Profile{DetachFences: true, NeverStages: true},
		},
		"a YAML block with a fact a line": {
			unknown, "detach-fences=true\nnever-stages=true\n", profile.Profile{DetachFences: true, NeverStages: true},
		},
		"a fact repeated alike": {unknown, "detach-fences=true,detach-fences=true", profile.Profile{DetachFences: true}},
		"count raised": {
			vSphere, "max-snapshots=32", profile.Profile{SeparateVolumes: true, DetachFences: true, MaxSnapshots: 32},
		},
		"count lifted":    {vSphere, "max-snapshots=0", profile.Profile{SeparateVolumes: true, DetachFences: true}},
		"interval lifted": {ocean, "snapshot-interval=0", profile.Profile{SeparateVolumes: true, DetachFences: true}},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := facts(c.driver, c.annotation); err != nil || got != c.want {
				t.Errorf("%q gives %+v, %v; want %+v", c.annotation, got, err, c.want)
			}
		})
	}
}

func TestOverrideLeavesTheBuiltInEntryAlone(t *testing.T) {
	before, _ := profile.For(ebs, nil)
	overridden, _ := profile.For(ebs, map[string]string{v1alpha1.ProfileAnnotation: "detach-fences=false"})
	after, _ := profile.For(ebs, map[string]string{"other": "detach-fences=false"})
	if after != before || overridden.Source != before.Source {
		t.Errorf("the entry was %+v, then %+v with an override, and is %+v", before, overridden, after)
	}
}

// The mistake may be in an attempt to withdraw a fact, so the built-in facts go too. Limits only restrain, and stay.
func TestUnreadableAnnotationWithdrawsAllTrustAndSaysWhatToWrite(t *testing.T) {
	for annotation, want := range map[string]string{
		"detach-fences":                           `detach-fences is ""; make it true or false`,
		"detach-fences=yes":                       `detach-fences is "yes"; make it true or false`,
		"detach-fences=True":                      `detach-fences is "True"; make it true or false`,
		`detach-fences="true"`:                    "make it true or false",
		"detach-fences: true":                     "write NAME=VALUE with commas between",
		"detachFences=true":                       "choose from separate-volumes, detach-fences, ",
		`{"detach-fences": true}`:                 "is not known",
		"=true":                                   `"" is not known`,
		"never-stages=true;detach-fences=true":    "with commas between",
		"never-stages=true detach-fences=true":    "with commas between",
		"never-stages=true,detach-fence=false":    `"detach-fence" is not known`,
		"detach-fences=false,detach-fences=true":  `detach-fences is both "false" and "true"; keep one`,
		"max-snapshots=-1":                        "make it a number, or 0 for no limit",
		"max-snapshots=three":                     "make it a number",
		"max-snapshots=99999999999999999999":      "make it a number",
		"snapshot-interval=10":                    "make it a time such as 10m",
		"snapshot-interval=-1m":                   "make it a time such as 10m",
		"max-snapshots=9,snapshot-interval=1 day": "make it a time such as 10m",
		strings.Repeat("x", 1<<16):                "is not known",
	} {
		for driver, safe := range map[string]profile.Profile{
			ebs: {}, unknown: {}, vSphere: {MaxSnapshots: 3}, ocean: {SnapshotInterval: 10 * time.Minute},
		} {
			got, err := facts(driver, annotation)
			if got != safe {
				t.Errorf("%.64q on %s gives %+v, want %+v", annotation, driver, got, safe)
			}
			if err == nil || len(err.Error()) > 400 || !strings.Contains(err.Error(), want) ||
				!strings.Contains(err.Error(), `csi-ordinal.io/profile on CSIDriver "`+driver) {
				t.Errorf("%.64q on %s: error %.500v, want a short one with the CSIDriver and %q", annotation, driver, err, want)
			}
		}
	}
}

func TestAdviceCanBePastedIntoTheAnnotation(t *testing.T) {
	advice := profile.Advice(unknown, profile.DetachFences)
	got, err := facts(unknown, strings.Fields(advice)[1])
	if err != nil || got != (profile.Profile{DetachFences: true}) {
		t.Errorf("following %q gives %+v, %v", advice, got, err)
	}
}
