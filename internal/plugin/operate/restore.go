package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/capture"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

const latest = string(policy.Latest)

// RestoreOptions are the flags of restore. Exactly one of the sources is given.
type RestoreOptions struct {
	SwapOptions
	From, Of                                         string
	FromSnapshots, FromVolumes, FromHandles, Classes []string
	Zone                                             string
}

// Restore puts other data behind the members that targets name.
func (s Session) Restore(ctx context.Context, targets []string, o RestoreOptions) error {
	c, err := s.begin(ctx, o.SwapOptions)
	if err != nil {
		return err
	}
	members, err := s.membersToRestore(ctx, c, targets, o)
	if err != nil {
		return err
	}
	p := proposal{verb: "restore", members: members, contents: map[string]string{}, title: "Restore " + strings.Join(member.Names(members), ", ")}
	if o.Zone != "" {
		p.to = &v1alpha1.Destination{Zone: o.Zone}
	}
	switch {
	case len(o.FromVolumes) > 0:
		err = p.fromVolumes(o.FromVolumes)
	case len(o.FromHandles) > 0:
		err = s.fromHandles(ctx, c, &p, o)
	default:
		err = s.fromSnapshots(ctx, &p, o)
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(members, member.Member.InRange) || slices.ContainsFunc(members, hasClaim(c)) {
		p.warnOfOthers()
	}
	return s.run(ctx, c, p, o.SwapOptions)
}

func (p *proposal) fromVolumes(values []string) error {
	if len(p.members) > 1 {
		return fmt.Errorf("a volume can go to only one member; name one of %s", strings.Join(member.Names(p.members), ", "))
	}
	chosen, err := byTemplate("--from-volume", values, p.members[0])
	if err != nil {
		return err
	}
	p.from.Volumes = map[string]string{}
	for _, slot := range member.SlotsOf(p.members) {
		p.from.Volumes[slot.Claim()] = chosen[slot.Template]
		p.contents[slot.Claim()] = "PV " + chosen[slot.Template] + ", as it is"
	}
	return nil
}

func (s Session) fromSnapshots(ctx context.Context, p *proposal, o RestoreOptions) error {
	all, err := capture.List(ctx, s.API, s.Namespace)
	if err != nil {
		return err
	}
	shelf := snapshots.Shelf(all)
	donor, err := parseDonor(o.Of, p.members[0].Set)
	if err != nil {
		return err
	}
	choose := func(slot member.Slot) (*snapshotv1.VolumeSnapshot, error) {
		slot = donor.of(slot)
		part, err := shelf.Part(o.From, slot)
		if namesake, _ := shelf.Find(o.From); err != nil && namesake != nil {
			err = fmt.Errorf("%w; for the VolumeSnapshot of that name, use --from-snapshot", err)
		} else if ofMove := takenByMoves(all, slot.Claim()); err != nil && len(ofMove) > 0 {
			err = fmt.Errorf("%w; --from-snapshot takes those that a move has kept: %s", err, text.List(ofMove))
		}
		return part, err
	}
	if o.From == "" {
		chosen, err := byTemplate("--from-snapshot", o.FromSnapshots, p.members[0])
		if err != nil {
			return err
		}
		choose = func(slot member.Slot) (*snapshotv1.VolumeSnapshot, error) { return shelf.Find(chosen[slot.Template]) }
	}
	switch o.From {
	case "":
	case latest:
		p.title += " from the latest snapshot"
	default:
		p.title += " from snapshot " + o.From
	}
	if o.Of != "" {
		p.title += " of " + o.Of
	}
	parts := map[string]string{}
	var used snapshots.Shelf
	for _, slot := range member.SlotsOf(p.members) {
		v, err := choose(slot)
		if err != nil {
			return err
		}
		parts[slot.Claim()] = v.Name
		p.describeSnapshot(slot, v)
		used = append(used, v)
	}
	if used.Mixed() {
		p.warnings = append(p.warnings, "these VolumeSnapshots are from different snapshots, so the members may not agree with each other. "+
			"For one moment, name a snapshot that was taken with --together.")
	}
	// latest is settled here: a snapshot taken while the question is open may be of the very damage.
	data := v1alpha1.CustomSource{Snapshot: o.From}
	if o.From == "" || o.From == latest || o.Of != "" {
		data = v1alpha1.CustomSource{VolumeSnapshots: parts}
	}
	err = reshape(&data, p.members, o.Classes, nil)
	p.from = data.Source()
	return err
}

// describeSnapshot notes that slot's claim gets the data of v, and how far that data can be trusted.
func (p *proposal) describeSnapshot(slot member.Slot, v *snapshotv1.VolumeSnapshot) {
	taken := snapshots.Taken(v).Time
	quiet := cmp.Or(map[v1alpha1.Quiescence]string{
		v1alpha1.QuiescedMember: "quiesced", v1alpha1.QuiescedTogether: "quiesced together",
	}[v1alpha1.Quiescence(v.Annotations[v1alpha1.QuiescedAnnotation])], "not quiesced")
	p.contents[slot.Claim()] = fmt.Sprintf("the data of %s (%s ago, %s), from VolumeSnapshot %s", page.Moment(taken), page.Age(taken), quiet, v.Name)
	if snapshots.Unconfirmed(v) {
		p.warnings = append(p.warnings, "VolumeSnapshot "+v.Name+" is unconfirmed: it may have been cut after its hook had ended.")
	}
	skew := fmt.Sprintf("the claims of %s were not captured at one instant (--allow-skew), so they may not agree with each other.", slot.Name())
	if _, skewed := v.Annotations[v1alpha1.SkewAnnotation]; skewed && !slices.Contains(p.warnings, skew) {
		p.warnings = append(p.warnings, skew)
	}
}

func takenByMoves(all []*snapshotv1.VolumeSnapshot, claim string) (names []string) {
	for _, v := range all {
		if _, kept := gate.KeptUntil(v); kept && snapshots.Ready(v) && snapshots.ClaimOf(v) == claim {
			names = append(names, v.Name)
		}
	}
	return names
}

// byTemplate reads a flag's [TEMPLATE=]NAME values. All claims of a member go together, so each template needs one.
func byTemplate(flag string, values []string, m member.Member) (map[string]string, error) {
	templates := sift.Map(m.Slots(), func(slot member.Slot) string { return slot.Template })
	chosen := map[string]string{}
	for _, value := range values {
		template, name, found := strings.Cut(value, "=")
		if !found {
			template, name = templates[0], value
		}
		switch {
		case !found && len(templates) > 1:
			return nil, fmt.Errorf("%s %q: member %s has several claims, so write TEMPLATE=NAME; %s", flag, value, m.Name(), text.Choices("templates", templates))
		case !slices.Contains(templates, template):
			return nil, fmt.Errorf("%s %q: %s", flag, value, noTemplate(m, template))
		case name == "":
			return nil, fmt.Errorf("%s %q has no name", flag, value)
		case chosen[template] != "":
			return nil, fmt.Errorf("%s is given twice for template %s", flag, template)
		}
		chosen[template] = name
	}
	for _, template := range templates {
		if chosen[template] == "" {
			return nil, fmt.Errorf("all claims of a member go together; add %s %s=NAME", flag, template)
		}
	}
	return chosen, nil
}

// warnOfOthers is for a swap that takes data from some members while the rest go on.
func (p *proposal) warnOfOthers() {
	if slices.ContainsFunc(p.members[0].Set.Present(), func(m member.Member) bool { return !slices.ContainsFunc(p.members, m.Is) }) {
		p.warnings = append(p.warnings, "in a quorum system, setting back only some members can lose committed writes.")
	}
}
