// Package profile holds the facts about a driver that CSI has no call for. It does no I/O.
package profile

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// Profile is what is known of one driver. The zero value is the safe one, and is an unknown driver's.
type Profile struct {
	// SeparateVolumes is true if each volume ID is a disk of its own. NFS can give one folder many IDs.
	SeparateVolumes bool
	// DetachFences is true if a node can no longer write once the driver has confirmed a detach.
	DetachFences bool
	// SnapshotsOutliveVolume is true if a snapshot can still be restored after its volume was deleted.
	SnapshotsOutliveVolume bool
	// NeverStages is true if a volume is fully unmounted, and so flushed, when its pod has ended.
	NeverStages bool
	// CutsBeforeReady is true if a snapshot's data is fixed once it has a creation time. OpenEBS reports that time first, and cuts later.
	CutsBeforeReady bool
	// MountsOnce is true if the driver cannot mount a volume read-only for a second pod on the same node.
	MountsOnce bool
	// DeletesTopFolder is true if deleting the volume in the folder a/b may delete all of a.
	DeletesTopFolder bool
	// MaxSnapshots is how many snapshots one volume can have. Zero means that no limit is known.
	MaxSnapshots int
	// SnapshotInterval is the least time between two snapshots of one volume.
	SnapshotInterval time.Duration

	// Source says where the built-in entry was read. It is empty for a driver that has none.
	Source string
}

// The names of the facts in [v1alpha1.ProfileAnnotation].
const (
	SeparateVolumes        = "separate-volumes"
	DetachFences           = "detach-fences"
	SnapshotsOutliveVolume = "snapshots-outlive-volume"
	NeverStages            = "never-stages"
	CutsBeforeReady        = "cuts-before-ready"
	MountsOnce             = "mounts-once"
	DeletesTopFolder       = "deletes-top-folder"
	MaxSnapshots           = "max-snapshots"
	SnapshotInterval       = "snapshot-interval"
)

// For returns the built-in entry for driver, with the overrides in its CSIDriver's annotations.
// If those cannot be read, it returns an error and a profile that trusts the driver in nothing.
func For(driver string, annotations map[string]string) (Profile, error) {
	entry := known[driver]
	p := entry
	if err := p.override(annotations[v1alpha1.ProfileAnnotation]); err != nil {
		safe := Profile{
			MountsOnce: entry.MountsOnce, DeletesTopFolder: entry.DeletesTopFolder,
			MaxSnapshots: entry.MaxSnapshots, SnapshotInterval: entry.SnapshotInterval,
		}
		return safe, fmt.Errorf("annotation %s on CSIDriver %q: %w", v1alpha1.ProfileAnnotation, driver, err)
	}
	return p, nil
}

// override sets the facts in an annotation, which has a comma or a line break between them.
func (p *Profile) override(annotation string) error {
	seen := map[string]string{}
	for fact := range strings.FieldsFuncSeq(annotation, func(r rune) bool { return r == ',' || r == '\n' }) {
		if strings.TrimSpace(fact) == "" {
			continue
		}
		name, value, _ := strings.Cut(fact, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if strings.Contains(value, "=") {
			return fmt.Errorf("%.64q has more than one fact; write NAME=VALUE with commas between", fact)
		}
		if err := p.set(name, value); err != nil {
			return err
		}
		if earlier, repeated := seen[name]; repeated && earlier != value {
			return fmt.Errorf("%s is both %.64q and %.64q; keep one", name, earlier, value)
		}
		seen[name] = value
	}
	return nil
}

func (p *Profile) set(name, value string) error {
	switch name {
	case SeparateVolumes:
		return setBool(&p.SeparateVolumes, name, value)
	case DetachFences:
		return setBool(&p.DetachFences, name, value)
	case SnapshotsOutliveVolume:
		return setBool(&p.SnapshotsOutliveVolume, name, value)
	case NeverStages:
		return setBool(&p.NeverStages, name, value)
	case CutsBeforeReady:
		return setBool(&p.CutsBeforeReady, name, value)
	case MountsOnce:
		return setBool(&p.MountsOnce, name, value)
	case DeletesTopFolder:
		return setBool(&p.DeletesTopFolder, name, value)
	case MaxSnapshots:
		most, err := strconv.Atoi(value)
		if err != nil || most < 0 {
			return fmt.Errorf("%s is %.64q; make it a number, or 0 for no limit", name, value)
		}
		p.MaxSnapshots = most
	case SnapshotInterval:
		interval, err := text.ParseDuration(value)
		if err != nil || interval < 0 {
			return fmt.Errorf("%s is %.64q; make it a time such as 10m, or 0 for no limit", name, value)
		}
		p.SnapshotInterval = interval
	default:
		return fmt.Errorf("%.64q is not known; write NAME=VALUE with commas between, and choose from %s", name,
			strings.Join([]string{
				SeparateVolumes, DetachFences, SnapshotsOutliveVolume, NeverStages, CutsBeforeReady,
				MountsOnce, DeletesTopFolder, MaxSnapshots, SnapshotInterval,
			}, ", "))
	}
	return nil
}

func setBool(fact *bool, name, value string) error {
	if value != "true" && value != "false" {
		return fmt.Errorf("%s is %.64q; make it true or false", name, value)
	}
	*fact = value == "true"
	return nil
}

// Advice tells an admin how to vouch for one of a driver's yes-or-no facts.
func Advice(driver, fact string) string {
	return fmt.Sprintf("add %s=true to the annotation %s on CSIDriver %q", fact, v1alpha1.ProfileAnnotation, driver)
}

// SeparateAdvice is [Advice] for separate-volumes, with the risk.
func SeparateAdvice(driver string) string {
	return "if each volume does get storage of its own, " + Advice(driver, SeparateVolumes) + " (if it does not, a swap then deletes the live files)"
}

// AllowsSnapshots tells whether a volume that has these many snapshots, of which ready are ready, can have more.
// More ready snapshots than the limit show that an admin has raised it.
func (p Profile) AllowsSnapshots(has, ready, more int) bool {
	return p.MaxSnapshots == 0 || has+more <= p.MaxSnapshots || ready > p.MaxSnapshots
}
