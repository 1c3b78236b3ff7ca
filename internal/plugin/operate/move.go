package operate

import (
	"context"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// MoveOptions are the flags of move. At most one of Zone and Node is given.
type MoveOptions struct {
	SwapOptions
	Zone, Node string
	Empty      bool
}

// Move gives one member new volumes, with its data or empty.
func (s Session) Move(ctx context.Context, target string, o MoveOptions) error {
	c, err := s.begin(ctx, o.SwapOptions)
	if err != nil {
		return err
	}
	m, err := c.ResolveMember(target)
	if err != nil {
		return err
	}
	p := proposal{verb: "move", members: []member.Member{m}, from: v1alpha1.SwapSource{Current: !o.Empty, Empty: o.Empty}}
	switch {
	case o.Zone != "":
		p.to, p.title = &v1alpha1.Destination{Zone: o.Zone}, "Move "+m.Name()+" to zone "+o.Zone
	case o.Node != "":
		p.to, p.title = &v1alpha1.Destination{Node: o.Node}, "Move "+m.Name()+" to where node "+o.Node+" can reach it"
	default:
		p.title = "Move " + m.Name() + " to where its pod can run"
	}
	with, contents := ", with its data", "a copy of all its data, made once "+m.Name()+" has stopped"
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
