package operate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// MoveOptions are the flags of move. At most one of Zone and Node is given.
type MoveOptions struct {
	SwapOptions
	Zone, Node     string
	Empty          bool
	Classes, Sizes []string
	// These are as typed, and empty unless given.
	Method, FromNode, Verify, BandwidthLimit string
}

// Move gives one member new volumes, with its data or empty.
func (s Session) Move(ctx context.Context, target string, o MoveOptions) error {
	data, err := o.source()
	if err != nil {
		return err
	}
	c, err := s.begin(ctx, o.SwapOptions)
	if err != nil {
		return err
	}
	m, err := c.ResolveMember(target)
	if err != nil {
		return err
	}
	p := proposal{verb: "move", members: []member.Member{m}}
	if err := reshape(&data, p.members, o.Classes, o.Sizes); err != nil {
		return err
	}
	p.from = data.Source()
	switch {
	case o.Zone != "":
		p.to, p.title = &v1alpha1.Destination{Zone: o.Zone}, "Move "+m.Name()+" to zone "+o.Zone
	case o.Node != "":
		p.to, p.title = &v1alpha1.Destination{Node: o.Node}, "Move "+m.Name()+" to where node "+o.Node+" can reach it"
	case data.Reshapes():
		p.title = "Move " + m.Name() + " to new volumes"
	default:
		p.title = "Move " + m.Name() + " to where its pod can run"
	}
	with, contents := ", with its data", "all its data, up to the last write before "+m.Name()+" stops"
	if o.Empty {
		with, contents = ", WITHOUT its data", "an EMPTY volume"
		p.warnOfOthers()
	}
	p.title, p.contents = p.title+with, map[string]string{}
	for _, slot := range m.Slots() {
		p.contents[slot.Claim()] = contents
	}
	return s.run(ctx, c, p, o.SwapOptions)
}

// source reads the flags that need no cluster. It leaves out what is the default anyway, which an older controller would refuse.
func (o MoveOptions) source() (data v1alpha1.CustomSource, err error) {
	data = v1alpha1.CustomSource{Current: !o.Empty, Empty: o.Empty, Node: o.FromNode}
	var known bool
	methods := map[string]v1alpha1.Method{"": "", "auto": "", "snapshot": v1alpha1.BySnapshot, "copy": v1alpha1.ByCopy}
	if data.Method, known = methods[strings.ToLower(o.Method)]; !known {
		return data, fmt.Errorf("--method is %q; make it auto, snapshot or copy", o.Method)
	}
	verifications := map[string]v1alpha1.Verification{"": "", "changed": "", "full": v1alpha1.VerifyFull}
	if data.Verify, known = verifications[strings.ToLower(o.Verify)]; !known {
		return data, fmt.Errorf("--verify is %q; make it changed or full", o.Verify)
	}
	if o.BandwidthLimit != "" {
		if data.BandwidthLimit, err = parseSize("--bandwidth-limit", strings.TrimSuffix(o.BandwidthLimit, "/s"), 1<<10); err != nil {
			return data, err
		}
	}
	switch forCopy := o.FromNode+o.Verify+o.BandwidthLimit != ""; {
	case o.Empty && (forCopy || o.Method != ""):
		return data, errors.New("--empty moves no data, so leave out --method, --from-node, --verify and --bandwidth-limit")
	case forCopy && data.Method == v1alpha1.BySnapshot:
		return data, errors.New("--from-node, --verify and --bandwidth-limit are for a copy; leave them out, or use --method copy")
	}
	return data, nil
}
