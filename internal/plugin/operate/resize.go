package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// RolloutOptions are the flags of move and resize that are about several members.
type RolloutOptions struct {
	Order          []string
	UpdateTemplate bool
}

// MoveAny moves one member by a swap, and a set or several members by a rollout.
func (s Session) MoveAny(ctx context.Context, targets []string, o MoveOptions, whole RolloutOptions) error {
	switch one := len(targets) == 1 && !namesSet(targets); {
	case one && (whole.UpdateTemplate || whole.Order != nil):
		return errors.New("--order and --update-template are for a whole set; name it as sts/NAME")
	case one:
		return s.Move(ctx, targets[0], o)
	case o.Empty:
		return errors.New("--empty would leave every member without its data, and Ready does not show that one has caught up; " +
			"run move --empty for one member at a time")
	case o.FromNode != "":
		return errors.New("--from-node says where one member's data is; run move for one member at a time")
	}
	return s.change(ctx, "move", targets, o, whole)
}

// Resize grows or shrinks the volumes of targets.
func (s Session) Resize(ctx context.Context, targets []string, o MoveOptions, whole RolloutOptions) error {
	if len(o.Sizes) == 0 {
		return errors.New("give the new size, as in --size 200Gi, or --size data=200Gi for one template")
	}
	return s.change(ctx, "resize", targets, o, whole)
}

func namesSet(targets []string) bool {
	return slices.ContainsFunc(targets, func(typed string) bool { return cluster.ParseTarget(typed).Kind == cluster.SetTarget })
}

// change is move and resize as a rollout.
func (s Session) change(ctx context.Context, verb string, targets []string, o MoveOptions, whole RolloutOptions) error {
	data, err := o.source()
	switch {
	case err != nil:
		return err
	case whole.UpdateTemplate && !namesSet(targets):
		return errors.New("--update-template is for a whole set; name it as sts/NAME")
	case whole.UpdateTemplate && len(o.Classes)+len(o.Sizes) == 0:
		return errors.New("--update-template needs --class or --size")
	case whole.UpdateTemplate && !o.Wait:
		return errors.New("the plugin updates the template once the rollout has ended; leave out --wait=false, or --update-template")
	}
	c, err := s.begin(ctx, o.SwapOptions)
	if err != nil {
		return err
	}
	members, err := c.ResolveMembers(targets...)
	if err != nil {
		return err
	}
	job := rolloutJob{proposal: proposal{verb: verb, members: withClaims(c, members)}}
	if err := reshape(&data, job.members, o.Classes, o.Sizes); err != nil {
		return err
	}
	job.from, job.title = data.Source(), strings.ToUpper(verb[:1])+verb[1:]+" "+strings.Join(targets, ", ")
	if job.warnings = cautionOfShrink(c, job.from); namesSet(targets) {
		job.warnings = append(job.warnings, cautionOfScaledAway(c, members)...)
	}
	if o.Zone+o.Node != "" {
		job.to = &v1alpha1.Destination{Zone: o.Zone, Node: o.Node}
	}
	if job.order, err = orderOf(whole.Order, job.members); err != nil {
		return err
	}
	if first := job.members[0]; first.Set.Kind == "" {
		job.templates, job.updateTemplate = rollout.TemplateChanges(first, data), whole.UpdateTemplate
	} else if whole.UpdateTemplate {
		return fmt.Errorf("%s mounts its claims by name, so it has no template to update; leave out --update-template", targets[0])
	}
	return s.roll(ctx, c, job, o.SwapOptions)
}

// withClaims leaves out the members that their set has not come to yet, unless that is all of them.
func withClaims(c *cluster.Cluster, members []member.Member) []member.Member {
	claims := sift.ByName(c.Claims)
	claimed := sift.Only(members, func(m member.Member) bool {
		return slices.ContainsFunc(m.Slots(), func(slot member.Slot) bool { return claims[slot.Claim()] != nil })
	})
	if len(claimed) == 0 {
		return members
	}
	return claimed
}

// orderOf reads --order, which has names or ordinals.
func orderOf(typed []string, members []member.Member) ([]string, error) {
	order := sift.Map(typed, func(word string) string {
		if _, isOrdinal := member.ParseOrdinal(word); isOrdinal {
			return members[0].Set.Name + "-" + word
		}
		return cluster.ParseTarget(word).String()
	})
	if err := rollout.CheckOrder(order, member.Names(members)); err != nil {
		return nil, fmt.Errorf("--order: %w", err)
	}
	return order, nil
}
